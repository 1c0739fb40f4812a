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
    path: examples/full-chain
    plugin:
      name: chain
      parameters:
        - {name: ENV, string: prod}
        - {name: TAG, string: "1.30"}
  destination:
    server: https://kubernetes.default.svc
    namespace: shop
