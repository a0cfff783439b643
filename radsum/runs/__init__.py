"""What the steps share: settings, preflight, the harness and a run's life cycle."""
