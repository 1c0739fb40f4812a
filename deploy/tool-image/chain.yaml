apiVersion: argocd-chain/v1
kind: Chain
stages:
  - exec: {tool: region-info}
