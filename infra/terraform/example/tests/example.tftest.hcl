# The whole example against mocked providers.

mock_provider "aws" {
  source = "./tests/mocks"
}

mock_provider "helm" {}
mock_provider "kubernetes" {}

override_module {
  target = module.kubeflow
}

variables {
  region = "eu-west-1"
  people = {
    promote = ["arn:aws:iam::123456789012:role/platform"]
    audit   = ["arn:aws:iam::123456789012:role/compliance"]
  }
}

run "the_first_apply_needs_no_route_to_the_cluster" {
  assert {
    condition     = length(concat(module.eks_controllers, module.mlflow, module.runs, module.serve)) == 0
    error_message = "Something was put on the cluster before there were images."
  }

  assert {
    condition     = output.reports == "s3://radsum-123456789012-eu-west-1-reports" && output.repository == "ecr.test/radsum"
    error_message = "The next steps lack a bucket or a repository."
  }
}

run "the_second_gives_the_settings" {
  variables {
    images = { cpu = "ecr.test/cpu:1", gpu = "ecr.test/gpu:1", serve = "ecr.test/serve:1", mlflow = "ecr.test/mlflow:1" }
  }

  assert {
    condition = yamldecode(output.cluster_settings).cluster.defaults.env == {
      AWS_DEFAULT_REGION  = "eu-west-1"
      MLFLOW_TRACKING_URI = "http://mlflow.radsum-mlflow.svc:5000"
      RADSUM_LEDGER       = "s3://radsum-123456789012-eu-west-1-ledger"
      RADSUM_WORKSPACE    = "s3://radsum-123456789012-eu-west-1-workspace"
    }
    error_message = "The steps would use other stores."
  }

  assert {
    condition     = yamldecode(output.cluster_settings).cluster.training.node_selector == { "nvidia.com/gpu.present" = "true" }
    error_message = "Training would not select the GPU nodes."
  }

  assert {
    condition     = yamldecode(output.cluster_settings).cluster.service_account == "radsum-train"
    error_message = "Runs would have the broad rights of Kubeflow's default account."
  }
}

run "an_existing_cluster_is_only_added_to" {
  state_key = "existing"

  variables {
    images            = { cpu = "ecr.test/cpu:1", mlflow = "ecr.test/mlflow:1" }
    network           = { vpc_id = "vpc-1", subnet_ids = ["subnet-1", "subnet-2"] }
    existing_cluster  = { name = "shared", node_security_group_id = "sg-1" }
    existing_kubeflow = { endpoint = "https://kubeflow.test", namespace = "radiology", service_account = "default-editor" }
  }

  assert {
    condition     = length(concat(module.network, module.eks, module.eks_controllers)) == 0
    error_message = "A network, a cluster or its controllers were made."
  }

  assert {
    condition     = yamldecode(output.cluster_settings).cluster.namespace == "radiology" && !strcontains(output.cluster_settings, "gpu")
    error_message = "The settings are not for this Kubeflow, on CPUs."
  }
}

run "nothing_opens_to_everyone" {
  command   = plan
  state_key = "refused"

  variables {
    people         = { promote = ["*"], audit = ["arn:aws:iam::123456789012:root"] }
    operator_cidrs = ["0.0.0.0/0"]
    serve          = { load_balancer = { hostname = "a.test", certificate_arn = "arn", client_cidrs = [] } }
  }

  expect_failures = [var.people, var.operator_cidrs, var.serve]
}
