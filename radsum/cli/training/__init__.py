"""The commands that start and inspect runs."""
