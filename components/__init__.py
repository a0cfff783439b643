"""The DAG's Kubeflow components, one to a file."""
