"""`radsum cluster check`: tries what a run needs, before the first one is submitted."""
