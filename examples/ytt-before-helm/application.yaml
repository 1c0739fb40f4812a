apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: ytt-before-helm
  namespace: argocd
spec:
  project: default
  destination:
    server: https://kubernetes.default.svc
    namespace: default
  source:
    repoURL: https://git.example.com/team/apps.git
    targetRevision: HEAD
    path: examples/ytt-before-helm
    plugin:
      name: chain
      parameters:
        - {name: ENV, string: prod}
