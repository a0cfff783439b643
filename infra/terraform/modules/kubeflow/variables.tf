variable "release" {
  description = "A release tag of kubeflow/pipelines."
  type        = string
}

variable "cluster_name" {
  description = "The EKS cluster."
  type        = string
}

variable "region" {
  description = "The cluster's region."
  type        = string
}

variable "service_account" {
  description = "The account that runs may name, besides Kubeflow's default."
  type        = string
}
