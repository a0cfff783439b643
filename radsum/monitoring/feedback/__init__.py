"""Measures how radiologists accept and edit the drafts."""
