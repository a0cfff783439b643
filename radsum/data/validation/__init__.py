"""Validates reports and splits, and summarizes the result."""
