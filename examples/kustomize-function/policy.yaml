apiVersion: argocd-chain/v1
kind: Policy
tools:
  image-mirror:
    command: [./tools/image-mirror]
    protocol: krm
    images: [registry.example.com/functions/image-mirror]
    projects: [shop]
