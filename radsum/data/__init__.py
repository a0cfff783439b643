"""Readers, sections, validation and splits."""
