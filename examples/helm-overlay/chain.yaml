apiVersion: argocd-chain/v1
kind: Chain
vars:
  TAG: {default: "1.27", description: The image's tag}
  REPLICAS: {default: 2}
stages:
  - envsubst: {files: [values.yaml]}
  - helm: {chart: ../charts/web, valueFiles: [values.yaml]}
  - kustomize: {}
