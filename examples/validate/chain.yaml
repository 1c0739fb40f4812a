apiVersion: argocd-chain/v1
kind: Chain
vars:
  KEEP: {default: 7, description: How many backups to keep}
stages:
  - envsubst: {files: [backup.yaml]}
  - manifests: {files: [backup.yaml]}
  - validate: {schemas: [crds/*.yaml], ignoreMissingSchemas: false}
