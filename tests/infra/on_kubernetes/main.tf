terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}

provider "kubernetes" {
  config_path = "kubeconfig"
}

locals {
  role = "arn:aws:iam::123456789012:role"
  environment = {
    AWS_DEFAULT_REGION  = "eu-west-1"
    MLFLOW_TRACKING_URI = module.mlflow.uri
    RADSUM_LEDGER       = "s3://ledger"
    RADSUM_WORKSPACE    = "s3://workspace"
  }
}

module "mlflow" {
  source            = "../modules/mlflow"
  account           = { namespace = "radsum-mlflow", name = "mlflow" }
  role_arn          = "${local.role}/mlflow"
  image             = "ecr.test/mlflow:1"
  region            = "eu-west-1"
  artifacts_bucket  = "artifacts"
  database_uri      = "postgresql+psycopg://mlflow:password@database.test/mlflow"
  client_namespaces = ["kubeflow", "radsum-serve"]
  people_groups     = { promote = "radsum-promote", audit = "radsum-audit" }
}

module "serve" {
  source      = "../modules/serve"
  account     = { namespace = "radsum-serve", name = "radsum" }
  role_arn    = "${local.role}/serve"
  image       = "ecr.test/serve:1"
  environment = local.environment
  sign_in     = module.mlflow.sign_in.serve

  settings = {
    replicas          = 2
    cpu               = 2
    memory            = "6Gi"
    record            = true
    record_days       = 30
    shadow            = false
    client_namespaces = []
    load_balancer     = { hostname = "radsum.hospital.test", certificate_arn = "arn", client_cidrs = ["10.1.0.0/16"] }
  }
}

module "runs" {
  source            = "../modules/runs"
  name              = "radsum"
  account           = { namespace = "kubeflow", name = "radsum-train" }
  create_account    = true
  endpoint          = "http://localhost:8080"
  role_arns         = { train = "${local.role}/train", promote = "${local.role}/promote" }
  images            = { cpu = "ecr.test/cpu:1", gpu = "ecr.test/gpu:1" }
  gpu_node_selector = { "nvidia.com/gpu.present" = "true" }
  gpus_per_node     = 4
  environment       = local.environment
  sign_in           = module.mlflow.sign_in
}

output "settings" {
  value = module.runs.settings
}
