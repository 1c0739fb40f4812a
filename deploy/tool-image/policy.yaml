apiVersion: argocd-chain/v1
kind: Policy
tools:
  region-info:
    command: [/tools/region-info]
    protocol: render
    env: [REGION]
