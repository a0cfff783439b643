"""Interprets the cells of a row: its text sections, its status and its patient."""
