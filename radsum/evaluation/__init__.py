"""Metrics, significance and the evaluation report."""
