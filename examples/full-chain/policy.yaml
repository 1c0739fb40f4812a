apiVersion: argocd-chain/v1
kind: Policy
commands:
  - projects: [shop]
