variable "name" {
  description = "The start of every name."
  type        = string
  default     = "radsum"

  validation {
    condition     = can(regex("^[a-z](-?[a-z0-9])*$", var.name)) && length(var.name) <= 24
    error_message = "Use at most 24 lower-case letters, digits and single hyphens, starting with a letter."
  }
}

variable "region" {
  description = "The AWS region."
  type        = string
}

variable "people" {
  description = "The ARNs of the IAM roles or users that may assume the promote role, and the audit role."
  type        = object({ promote = list(string), audit = list(string) })

  validation {
    condition = length(var.people.audit) > 0 && alltrue([
      for arn in concat(var.people.promote, var.people.audit) : can(regex("^arn:[a-z-]+:iam::\\d{12}:(role|user)/[^*]+$", arn))
    ])
    error_message = "Name at least one auditor. Each entry is the ARN of one IAM role or user."
  }
}

variable "images" {
  description = "The pushed images, as ADDRESS:TAG. Until they are set, nothing is put on the cluster. Without `gpu`, training runs on CPUs. Without `serve`, the server runs in `cpu`."
  type        = object({ cpu = string, gpu = optional(string), serve = optional(string), mlflow = string })
  default     = null
}

variable "ledger_lock" {
  description = "Object Lock on each ledger entry. Nobody can lift COMPLIANCE before its time; an administrator can lift GOVERNANCE."
  type        = object({ mode = optional(string, "GOVERNANCE"), days = optional(number, 2557) })
  default     = {}
}

variable "network" {
  description = "An existing VPC and private subnets in two zones, with a way out. By default a VPC is made."
  type        = object({ vpc_id = string, subnet_ids = list(string) })
  default     = null
}

variable "vpc_cidr" {
  description = "The addresses of the VPC, if one is made."
  type        = string
  default     = "10.80.0.0/16"
}

variable "operator_cidrs" {
  description = "The private ranges from which people reach a new cluster's API, besides a new VPC's own."
  type        = set(string)
  default     = []

  validation {
    condition     = alltrue([for cidr in var.operator_cidrs : can(cidrhost(cidr, 0)) && !endswith(cidr, "/0")])
    error_message = "Write ranges such as 10.1.0.0/16, and none that holds every address."
  }

  validation {
    condition     = length(var.operator_cidrs) > 0 || var.network == null || var.existing_cluster != null
    error_message = "Nobody could reach a new cluster in your own network: set operator_cidrs."
  }
}

variable "existing_cluster" {
  description = "An EKS cluster in `network` to use, rather than make one."
  type = object({
    name                   = string
    node_security_group_id = string
    gpu_node_selector      = optional(map(string), {})
  })
  default = null

  validation {
    condition     = var.existing_cluster == null || var.network != null
    error_message = "Set `network` too: the database goes in the cluster's VPC."
  }
}

variable "existing_kubeflow" {
  description = "Kubeflow Pipelines on the existing cluster to use, rather than install it."
  type        = object({ endpoint = string, namespace = string, service_account = string })
  default     = null

  validation {
    condition     = var.existing_kubeflow == null || var.existing_cluster != null
    error_message = "Set `existing_cluster` too."
  }
}

variable "kubernetes_version" {
  description = "A new cluster's minor version."
  type        = string
  default     = "1.35"
}

variable "kubeflow_release" {
  description = "The release of Kubeflow Pipelines to install, 2.18 or later."
  type        = string
  default     = "2.18.2"
}

variable "general_nodes" {
  description = "A new cluster's nodes without GPUs, of which two always run."
  type        = object({ instance_type = optional(string, "m7i.2xlarge"), max_nodes = optional(number, 6) })
  default     = {}
}

variable "gpu_nodes" {
  description = "The GPU nodes, and how many GPUs each has. An existing cluster needs only `gpus`."
  type = object({
    instance_type = optional(string, "g5.2xlarge")
    gpus          = optional(number, 1)
    max_nodes     = optional(number, 4)
  })
  default = {}
}

variable "serve" {
  description = "The server's size, whether it records its drafts, and who may connect: pods in these namespaces, or these ranges through an internal load balancer."
  type = object({
    replicas          = optional(number, 2)
    cpu               = optional(number, 2)
    memory            = optional(string, "6Gi")
    record            = optional(bool, false)
    record_days       = optional(number, 365)
    shadow            = optional(bool, false)
    client_namespaces = optional(set(string), [])
    load_balancer     = optional(object({ hostname = string, certificate_arn = string, client_cidrs = list(string) }))
  })
  default = {}

  validation {
    condition     = var.serve.record || !var.serve.shadow
    error_message = "`shadow` needs `record`, since only the record sees those drafts."
  }

  validation {
    condition = var.serve.load_balancer == null || (
      length(var.serve.load_balancer.client_cidrs) > 0 &&
      alltrue([for cidr in var.serve.load_balancer.client_cidrs : can(cidrhost(cidr, 0)) && !endswith(cidr, "/0")])
    )
    error_message = "Give the clients' ranges, such as 10.1.0.0/16, and none that holds every address."
  }
}
