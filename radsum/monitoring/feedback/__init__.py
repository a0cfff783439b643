"""What radiologists made of the drafts."""
