"""MLflow runs and models, the gate, the ledger and lineage."""
