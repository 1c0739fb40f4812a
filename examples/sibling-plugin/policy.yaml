apiVersion: argocd-chain/v1
kind: Policy
plugins:
  - name: fill-in
