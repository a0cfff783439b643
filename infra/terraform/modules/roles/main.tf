# One role for each duty, allowed the key prefixes that its commands use.

terraform {
  required_version = ">= 1.12"

  required_providers {
    aws = { source = "hashicorp/aws", version = "~> 6.46" }
  }
}

data "aws_region" "this" {}

locals {
  # Each path is BUCKET/KEY.
  duties = {
    train = {
      read = ["reports/*", "workspace/*", "ledger/*"]
      write = concat(
        formatlist("workspace/%s/*", ["blobs", "checkpoints", "outputs", "steps", "used", "running"]),
        formatlist("workspace/lineage/%s", ["key", "key-print", "held-out", "members/*", "corpora-*"]),
      )
      delete = formatlist("workspace/%s/*", ["checkpoints", "running"])
    }
    promote = {
      read   = concat(["ledger/*"], formatlist("workspace/%s/*", ["blobs", "outputs", "steps", "lineage", "drafts"]))
      write  = concat(["ledger/*"], formatlist("workspace/%s/*", ["outputs", "steps", "used", "collecting", "drafts"]))
      delete = formatlist("workspace/%s/*", ["blobs", "checkpoints", "outputs", "steps", "collecting", "drafts"])
    }
    # It adds to the record of drafts, and can't read it. The key tells it who is excluded.
    serve = {
      read   = concat(["ledger/*"], formatlist("workspace/lineage/%s", ["key", "key-print", "excluded/*"]))
      write  = ["workspace/drafts/*"]
      delete = []
    }
    audit  = { read = concat(["ledger/*"], formatlist("workspace/%s/*", ["blobs", "lineage", "steps", "drafts"])), write = [], delete = [] }
    mlflow = { read = ["artifacts/*"], write = ["artifacts/*"], delete = ["artifacts/*"] }
  }

  actions = {
    read   = ["s3:GetObject"]
    write  = ["s3:PutObject", "s3:AbortMultipartUpload"]
    delete = ["s3:DeleteObject"]
  }

  # Kubeflow gives a whole run one service account, so its last step names the promote role itself.
  service_accounts = merge(var.service_accounts, {
    train   = var.service_accounts.run
    promote = var.service_accounts.run
    audit   = null
  })
}

module "role" {
  source            = "../role"
  for_each          = local.duties
  name              = "${var.name}-${each.key}"
  oidc_provider_arn = var.oidc_provider_arn
  service_account   = local.service_accounts[each.key]
  people            = lookup(var.people, each.key, [])

  statements = concat(
    [for access, paths in each.value : {
      Action   = local.actions[access]
      Resource = [for path in paths : "${var.buckets[split("/", path)[0]].arn}${regex("/.*", path)}"]
    } if length(paths) > 0],
    [
      {
        # Not narrowed by prefix: without it, S3 answers 403 rather than 404 for a missing key.
        Action   = ["s3:ListBucket"]
        Resource = distinct([for path in each.value.read : var.buckets[split("/", path)[0]].arn])
      },
      {
        Action    = concat(["kms:Decrypt"], length(each.value.write) > 0 ? ["kms:GenerateDataKey"] : [])
        Resource  = [var.key_arn]
        Condition = { StringEquals = { "kms:ViaService" = "s3.${data.aws_region.this.region}.amazonaws.com" } }
      },
    ],
    [for duty in keys(var.people) : { Action = ["eks:DescribeCluster"], Resource = [var.cluster_arn] } if duty == each.key],
  )
}
