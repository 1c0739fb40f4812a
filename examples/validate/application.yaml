apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: validate
  namespace: argocd
spec:
  project: default
  destination:
    server: https://kubernetes.default.svc
    namespace: default
  source:
    repoURL: https://git.example.com/team/apps.git
    targetRevision: HEAD
    path: examples/validate
    plugin:
      name: chain
