"""Backup and restore of an embedded store."""
