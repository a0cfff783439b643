# `radsum serve`, behind a generated token.

terraform {
  required_version = ">= 1.12"

  required_providers {
    random = { source = "hashicorp/random", version = "~> 3.9" }
  }
}

locals {
  port = 8000
  host = "${var.account.name}.${var.account.namespace}"
  hosts = concat(
    [local.host, "${local.host}.svc", "${local.host}.svc.cluster.local"],
    var.settings.load_balancer[*].hostname,
  )
}

resource "random_password" "token" {
  length  = 40
  special = false
}

module "service" {
  source            = "../service"
  account           = var.account
  role_arn          = var.role_arn
  size              = var.settings
  replicas          = var.settings.replicas
  client_namespaces = var.settings.client_namespaces
  load_balancer     = var.settings.load_balancer
  secrets           = merge(var.sign_in, { RADSUM_TOKEN = random_password.token.result })

  container = {
    image = var.image
    command = concat(
      ["radsum", "serve", "--host=0.0.0.0", "--port=${local.port}", "--poll=10"],
      formatlist("--allow-host=%s", local.hosts),
      var.settings.record ? ["--record", "--record-days=${var.settings.record_days}"] : [],
      var.settings.shadow ? ["--shadow"] : [],
    )
    port       = local.port
    ready_path = "/ready"
    # A pod sees all its node's cores, not its own share.
    env = merge(var.environment, { OMP_NUM_THREADS = ceil(var.settings.cpu) })
  }
}
