"""Splits a free-text report into sections, and removes names and boilerplate."""
