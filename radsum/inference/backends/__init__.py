"""Runs the exported models. Serving needs neither torch nor transformers."""
