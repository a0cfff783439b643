variable "account" {
  description = "The namespace and the service account to make."
  type        = object({ namespace = string, name = string })
}

variable "role_arn" {
  description = "The serve role."
  type        = string
}

variable "image" {
  description = "The serving image, or the full one."
  type        = string
}

variable "environment" {
  description = "The variables that name MLflow, the buckets and the region."
  type        = map(string)
}

variable "sign_in" {
  description = "The variables that sign in to MLflow."
  type        = map(string)
  sensitive   = true
}

variable "settings" {
  description = "Its size, its record of drafts and its clients."
  type = object({
    replicas          = number
    cpu               = number
    memory            = string
    record            = bool
    record_days       = number
    shadow            = bool
    client_namespaces = set(string)
    load_balancer     = object({ hostname = string, certificate_arn = string, client_cidrs = list(string) })
  })
}
