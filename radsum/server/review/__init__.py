"""The page on which a person decides about a version."""
