"""How reports and drafts change after a promotion."""
