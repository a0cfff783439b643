# What runs on the cluster. It waits for `images`, and needs a route to the cluster's private API.

locals {
  deploy  = var.images != null
  buckets = merge(module.storage.environment, { AWS_DEFAULT_REGION = var.region })
  in_pods = merge(local.buckets, { MLFLOW_TRACKING_URI = one(module.mlflow[*].uri) })
}

module "eks_controllers" {
  source             = "../modules/eks-controllers"
  count              = local.deploy && var.existing_cluster == null ? 1 : 0
  cluster            = local.cluster
  kubernetes_version = var.kubernetes_version
}

module "kubeflow" {
  source          = "../modules/kubeflow"
  count           = local.deploy && var.existing_kubeflow == null ? 1 : 0
  release         = var.kubeflow_release
  cluster_name    = local.cluster.name
  region          = var.region
  service_account = local.kubeflow.service_account
  depends_on      = [module.eks, module.eks_controllers]
}

module "mlflow" {
  source            = "../modules/mlflow"
  count             = local.deploy ? 1 : 0
  account           = local.service_accounts.mlflow
  role_arn          = module.roles.arns.mlflow
  image             = var.images.mlflow
  region            = var.region
  artifacts_bucket  = module.storage.buckets.artifacts.name
  database_uri      = module.database.uri
  client_namespaces = [local.service_accounts.run.namespace, local.service_accounts.serve.namespace]
  people_groups     = local.people_groups
}

module "runs" {
  source            = "../modules/runs"
  count             = local.deploy ? 1 : 0
  name              = var.name
  account           = local.service_accounts.run
  create_account    = var.existing_kubeflow == null
  endpoint          = local.kubeflow.endpoint
  role_arns         = module.roles.arns
  images            = var.images
  gpu_node_selector = local.cluster.gpu_node_selector
  gpus_per_node     = var.gpu_nodes.gpus
  environment       = local.in_pods
  sign_in           = module.mlflow[0].sign_in
  depends_on        = [module.kubeflow]
}

module "serve" {
  source      = "../modules/serve"
  count       = local.deploy ? 1 : 0
  account     = local.service_accounts.serve
  role_arn    = module.roles.arns.serve
  image       = coalesce(var.images.serve, var.images.cpu)
  environment = local.in_pods
  sign_in     = module.mlflow[0].sign_in.serve
  settings    = var.serve
}
