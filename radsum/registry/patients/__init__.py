"""Who is in which split, and who is kept out of training."""
