"""Sentences, observations and labelers: pure text, no torch."""
