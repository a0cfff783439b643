# What pipeline runs need in Kubeflow's namespace, and the settings for `radsum cluster` that name it.

terraform {
  required_version = ">= 1.12"

  required_providers {
    kubernetes = { source = "hashicorp/kubernetes", version = "~> 3.1" }
  }
}

locals {
  train_role = { "eks.amazonaws.com/role-arn" = var.role_arns.train }
}

resource "kubernetes_service_account_v1" "this" {
  count = var.create_account ? 1 : 0

  metadata {
    name        = var.account.name
    namespace   = var.account.namespace
    annotations = local.train_role
  }
}

resource "kubernetes_annotations" "role" {
  count       = var.create_account ? 0 : 1
  api_version = "v1"
  kind        = "ServiceAccount"
  annotations = local.train_role

  metadata {
    name      = var.account.name
    namespace = var.account.namespace
  }
}

resource "kubernetes_secret_v1" "sign_in" {
  for_each = toset(["train", "promote"])
  data     = var.sign_in[each.key]

  metadata {
    name      = "${var.name}-mlflow-${each.key}"
    namespace = var.account.namespace
  }
}

resource "kubernetes_role_v1" "runs" {
  metadata {
    name      = "${var.name}-runs"
    namespace = var.account.namespace
  }

  # Kubeflow's driver and launcher read their own settings and their object store's key.
  rule {
    api_groups = [""]
    resources  = ["configmaps", "secrets"]
    verbs      = ["get"]
  }

  # Argo reports each step's result this way.
  rule {
    api_groups = ["argoproj.io"]
    resources  = ["workflowtaskresults"]
    verbs      = ["create", "patch"]
  }

  # For pretraining on several nodes.
  rule {
    api_groups = ["trainer.kubeflow.org"]
    resources  = ["trainjobs"]
    verbs      = ["create", "get", "delete"]
  }
}

resource "kubernetes_role_binding_v1" "runs" {
  metadata {
    name      = "${var.name}-runs"
    namespace = var.account.namespace
  }

  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "Role"
    name      = kubernetes_role_v1.runs.metadata[0].name
  }

  subject {
    kind      = "ServiceAccount"
    name      = var.account.name
    namespace = var.account.namespace
  }
}

locals {
  secrets = {
    for duty, secret in kubernetes_secret_v1.sign_in : duty => {
      for key in ["MLFLOW_TRACKING_USERNAME", "MLFLOW_TRACKING_PASSWORD"] :
      key => { name = secret.metadata[0].name, key = key }
    }
  }

  promote = {
    secrets = local.secrets.promote
    env = {
      RADSUM_ACTOR = "pipeline"
      # EKS sets neither of these two in a pod that has one of them.
      AWS_ROLE_ARN                = var.role_arns.promote
      AWS_WEB_IDENTITY_TOKEN_FILE = "/var/run/secrets/eks.amazonaws.com/serviceaccount/token"
    }
  }

  on_gpus = [for image in var.images.gpu[*] : {
    gpu_image = image
    training = {
      gpus          = 1
      node_selector = var.gpu_node_selector
      tolerations   = [{ key = "nvidia.com/gpu", operator = "Exists", effect = "NoSchedule" }]
    }
    steps = { promote = local.promote, pretrain = { gpus = var.gpus_per_node } }
  }]

  on_cpus = {
    endpoint        = var.endpoint
    namespace       = var.account.namespace
    service_account = var.account.name
    image           = var.images.cpu
    mlflow_ui       = "http://localhost:5000"
    defaults = {
      env         = var.environment
      secrets     = local.secrets.train
      annotations = { "cluster-autoscaler.kubernetes.io/safe-to-evict" = "false" }
    }
    steps = { promote = local.promote }
  }
}
