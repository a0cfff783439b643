"""Labelled sentences for the reader and the writer. The bundled ones are synthetic."""
