"""The report record, readers, validation, splits and the workspace."""
