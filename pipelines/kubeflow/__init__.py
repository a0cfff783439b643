"""Compiles, submits and schedules the DAG on a cluster."""
