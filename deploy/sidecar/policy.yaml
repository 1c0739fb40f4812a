apiVersion: argocd-chain/v1
kind: Policy
defaults:
  # Argo CD's own Helm is v3 up to release 3.4, and v4 from 3.5.
  helm: v4
limits:
  # The container's memory limit must stay above concurrency * memory + cache,
  # and the pod's grace period above the timeout.
  timeout: 90s
  concurrency: 4
  memory: 2Gi
  cache: 256Mi
