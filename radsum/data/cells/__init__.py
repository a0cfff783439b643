"""What a row's cells mean: its texts, its status and its patient."""
