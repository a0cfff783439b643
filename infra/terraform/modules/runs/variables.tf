variable "name" {
  description = "The start of each name."
  type        = string
}

variable "account" {
  description = "The service account that Kubeflow runs pipelines as."
  type        = object({ namespace = string, name = string })
}

variable "create_account" {
  description = "Whether to make that account. Otherwise it must exist."
  type        = bool
}

variable "endpoint" {
  description = "Kubeflow's address, as `radsum cluster` reaches it."
  type        = string
}

variable "role_arns" {
  description = "The roles of the steps."
  type        = object({ train = string, promote = string })
}

variable "images" {
  description = "The components' images. Without `gpu`, training runs on CPUs."
  type        = object({ cpu = string, gpu = optional(string) })
}

variable "gpu_node_selector" {
  description = "The labels of the GPU nodes."
  type        = map(string)
}

variable "gpus_per_node" {
  description = "Pretraining takes them all."
  type        = number
}

variable "environment" {
  description = "The variables that name MLflow, the buckets and the region."
  type        = map(string)
}

variable "sign_in" {
  description = "By duty, the variables that sign in to MLflow."
  type        = map(map(string))
  sensitive   = true
}
