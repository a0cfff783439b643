"""MLflow's runs, and the steps that have finished."""
