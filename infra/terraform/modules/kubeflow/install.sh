#!/bin/sh
set -eu
folder="$(mktemp -d)"
trap 'rm -rf "$folder"' EXIT
export KUBECONFIG="$folder/kubeconfig"
aws eks update-kubeconfig --name "$CLUSTER" --region "$REGION"

kubectl apply --kustomize "https://github.com/kubeflow/pipelines//manifests/kustomize/cluster-scoped-resources?ref=$RELEASE&timeout=300"
kubectl wait --for condition=established --timeout 2m customresourcedefinitions --all

sed "s/ref=RELEASE/ref=$RELEASE/" "$(dirname "$0")/kustomization.yaml" > "$folder/kustomization.yaml"
kubectl apply --kustomize "$folder"
# Kubeflow refuses a run under any account but its own default and those listed here.
kubectl --namespace kubeflow set env deployment/ml-pipeline "ALLOWEDSERVICEACCOUNTS=$ACCOUNT"
kubectl --namespace kubeflow rollout status --timeout 15m deployment/ml-pipeline
