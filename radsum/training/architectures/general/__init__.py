"""The general back end: any encoder-decoder or decoder-only model of transformers."""
