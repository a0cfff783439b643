"""What each report and each split must meet, and the result."""
