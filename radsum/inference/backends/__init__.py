"""Runs the exported models. Only the general back end needs torch and transformers."""
