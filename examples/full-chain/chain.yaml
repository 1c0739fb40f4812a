apiVersion: argocd-chain/v1
kind: Chain
vars:
  ENV: {enum: [dev, prod], description: Which overlay to apply}
  TAG: {type: string, description: The image's tag}
  REPLICAS: {default: 2}
stages:
  - envsubst: {files: [values.yaml]}
  - ytt:
      files: [sizing.yaml]
      inPlace: true
      dataValues: {env: "${ENV}"}
  - exec: {command: tools/resolve-hosts, protocol: files, args: [values.yaml]}
  - helm: {chart: ../charts/web, valueFiles: [values.yaml, sizing.yaml]}
  - name: overlay
    kustomize: {path: "overlays/${ENV}"}
