"""The loaded versions: following their aliases, and sharing them among requests."""
