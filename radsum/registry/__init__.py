"""MLflow's runs, models and artifacts, and the ledger that names the champion."""
