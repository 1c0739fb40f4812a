apiVersion: argocd-chain/v1
kind: Chain
stages:
  - manifests: {files: [deployment.yaml]}
  - exec:
      tool: use-mirror
      env: {FROM: docker.io}
