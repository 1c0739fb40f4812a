apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/team/apps.git
    targetRevision: main
    path: examples/helm-umbrella
    plugin:
      name: chain
      parameters:
        - {name: REPLICAS, string: "3"}
  destination:
    server: https://kubernetes.default.svc
    namespace: shop
