apiVersion: argocd-chain/v1
kind: Policy
tools:
  use-mirror:
    command: [./tools/use-mirror, mirror.example.com]
    protocol: filter
    projects: [shop]
