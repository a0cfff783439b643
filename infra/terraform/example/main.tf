# What is made through AWS's own API. The first apply makes only this.

data "aws_caller_identity" "this" {}

locals {
  bucket_prefix = "${var.name}-${data.aws_caller_identity.this.account_id}-${var.region}"
  network       = one(concat(var.network[*], module.network[*].network))
  people_groups = { for duty in keys(var.people) : duty => "${var.name}-${duty}" }

  kubeflow = coalesce(var.existing_kubeflow, {
    endpoint        = "http://localhost:8080"
    namespace       = "kubeflow"
    service_account = "${var.name}-train"
  })

  service_accounts = {
    run    = { namespace = local.kubeflow.namespace, name = local.kubeflow.service_account }
    serve  = { namespace = "${var.name}-serve", name = "radsum" }
    mlflow = { namespace = "${var.name}-mlflow", name = "mlflow" }
  }
}

module "key" {
  source = "../modules/key"
  name   = var.name
}

module "storage" {
  source      = "../modules/storage"
  prefix      = local.bucket_prefix
  key_arn     = module.key.arn
  ledger_lock = var.ledger_lock
}

module "trail" {
  source      = "../modules/trail"
  name        = var.name
  bucket_name = "${local.bucket_prefix}-trail"
  key_arn     = module.key.arn
  buckets     = module.storage.buckets
}

module "images" {
  source  = "../modules/images"
  name    = var.name
  key_arn = module.key.arn
}

module "network" {
  source = "../modules/network"
  count  = var.network == null ? 1 : 0
  name   = var.name
  cidr   = var.vpc_cidr
}

module "database" {
  source                   = "../modules/database"
  name                     = var.name
  network                  = local.network
  client_security_group_id = local.cluster.node_security_group_id
  key_arn                  = module.key.arn
}

module "roles" {
  source            = "../modules/roles"
  name              = var.name
  buckets           = module.storage.buckets
  key_arn           = module.key.arn
  cluster_arn       = local.cluster.arn
  oidc_provider_arn = local.cluster.oidc_provider_arn
  service_accounts  = local.service_accounts
  people            = var.people
}

resource "aws_eks_access_entry" "people" {
  for_each          = local.people_groups
  cluster_name      = local.cluster.name
  principal_arn     = module.roles.arns[each.key]
  kubernetes_groups = [each.value]
}
