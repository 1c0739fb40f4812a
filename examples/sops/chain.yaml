apiVersion: argocd-chain/v1
kind: Chain
stages:
  - sops: {files: [database.yaml, mail.env]}
  - kustomize: {}
