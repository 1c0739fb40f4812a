apiVersion: argocd-chain/v1
kind: Policy
tools:
  forbid-tag:
    command: [./tools/forbid-tag]
    protocol: krm
