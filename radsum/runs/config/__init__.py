"""A run's settings: their layers, presets, template and checks."""
