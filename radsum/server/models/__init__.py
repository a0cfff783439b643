"""Loads the champion and the challenger, and schedules requests on them."""
