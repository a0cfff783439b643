"""Whether a drafted sentence adds nothing to the findings, and loses nothing that matters."""
