"""The bundled synthetic reports."""
