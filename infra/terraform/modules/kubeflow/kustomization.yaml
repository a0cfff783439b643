# Kubeflow's own manifests, with the changes that EKS needs. install.sh fills in RELEASE.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  # The default of 27 seconds is too short to fetch that repository.
  - https://github.com/kubeflow/pipelines//manifests/kustomize/env/platform-agnostic?ref=RELEASE&timeout=300

patches:
  # EKS never signs the certificate of the cache, which only version 1 pipelines use.
  - target: {kind: Deployment, name: cache-deployer-deployment|cache-server}
    patch: '[{"op": "add", "path": "/spec/replicas", "value": 0}]'

  # Kubeflow doesn't retry the driver pod before each step, so a run fails if the autoscaler
  # moves a driver, or one of the services that it calls.
  - target: {kind: Deployment, name: mysql|metadata-grpc-deployment|ml-pipeline|seaweedfs}
    patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: any}
      spec:
        template:
          metadata:
            annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}
  - target: {kind: ConfigMap, name: pipeline-install-config}
    patch: |
      - op: add
        path: /data/DRIVER_POD_ANNOTATIONS
        value: '{"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}'
