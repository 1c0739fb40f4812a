apiVersion: argocd-chain/v1
kind: Chain
vars:
  TAG: {default: "1.28"}
stages:
  - kustomize:
      images: ["nginx:${TAG}"]
