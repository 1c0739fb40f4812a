apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: catalog-tool
  namespace: argocd
spec:
  project: shop
  destination:
    server: https://kubernetes.default.svc
    namespace: default
  source:
    repoURL: https://git.example.com/team/apps.git
    targetRevision: HEAD
    path: examples/catalog-tool
    plugin:
      name: chain
