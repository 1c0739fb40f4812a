apiVersion: argocd-chain/v1
kind: Chain
vars:
  TAG: {default: "1.29"}
stages:
  - manifests: {files: [deployment.yaml]}
  - envsubst: {}
  - exec:
      tool: forbid-tag
      config:
        apiVersion: example.com/v1
        kind: ForbidTag
        tag: latest
