"""Findings of any kind, read with no code, word list or weights of the drafter."""
