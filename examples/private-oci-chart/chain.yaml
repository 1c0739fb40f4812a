apiVersion: argocd-chain/v1
kind: Chain
stages:
  - helm:
      repoURL: oci://registry.example.com/charts
      chart: web
      targetRevision: 1.2.0
      valueFiles: [values.yaml]
  - kustomize:
      commonAnnotations: {example.com/team: shop}
