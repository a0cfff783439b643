"""Turns trained models into the bundle that is scored and served."""
