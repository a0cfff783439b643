"""Everything that drafts an impression. Each registered version carries a copy."""
