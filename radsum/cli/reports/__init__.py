"""The commands that read, draft and score reports."""
