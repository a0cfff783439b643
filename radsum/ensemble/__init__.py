"""Route, generate, re-rank, check and clean up."""
