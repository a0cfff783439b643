"""Summarizers, the text classifier and their export."""
