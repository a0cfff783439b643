"""Everything that a candidate must pass."""
