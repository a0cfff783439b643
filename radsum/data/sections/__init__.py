"""Cut a free-text report into its sections, and take out people and boilerplate."""
