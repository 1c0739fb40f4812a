apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop
  namespace: argocd
spec:
  project: shop
  source:
    repoURL: https://git.example.com/team/apps.git
    targetRevision: main
    path: examples/kustomize-charts
    plugin:
      name: chain
  destination:
    server: https://kubernetes.default.svc
    namespace: shop
