"""A training's rows on disk, and how they are cut into steps and microbatches."""
