"""Layouts, quotes, list numbers and the content of a sentence."""
