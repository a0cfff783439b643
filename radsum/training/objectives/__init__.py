"""What each kind of training learns from a row."""
