"""What each model is trained with. Nothing here imports torch."""
