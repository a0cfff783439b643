"""One module per format, each turning an open file into rows."""
