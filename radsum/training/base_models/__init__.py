"""Finds, checks and converts base models, and knows their families."""
