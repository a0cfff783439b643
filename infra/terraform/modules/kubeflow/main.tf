# Standalone Kubeflow Pipelines. Its makers publish it for kustomize alone, so kubectl installs it.

terraform {
  required_version = ">= 1.12"

  required_providers {
    kubernetes = { source = "hashicorp/kubernetes", version = "~> 3.1" }
  }
}

resource "terraform_data" "install" {
  triggers_replace = [var.cluster_name, var.release, var.service_account, filesha256("${path.module}/kustomization.yaml")]

  provisioner "local-exec" {
    command     = "${path.module}/install.sh"
    interpreter = ["sh"]
    environment = { CLUSTER = var.cluster_name, REGION = var.region, RELEASE = var.release, ACCOUNT = var.service_account }
  }
}

# It has no sign-in, and whoever can start a run can read the reports.
resource "kubernetes_network_policy_v1" "own_namespace_only" {
  depends_on = [terraform_data.install]

  metadata {
    name      = "own-namespace-only"
    namespace = "kubeflow"
  }

  spec {
    policy_types = ["Ingress"]

    pod_selector {}

    ingress {
      from {
        pod_selector {}
      }
    }
  }
}
