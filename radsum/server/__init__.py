"""The HTTP service and its page. It logs and stores no report text."""
