apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: sibling-plugin
  namespace: argocd
spec:
  project: default
  destination:
    server: https://kubernetes.default.svc
    namespace: default
  source:
    repoURL: https://git.example.com/team/apps.git
    targetRevision: HEAD
    path: examples/sibling-plugin
    plugin:
      name: chain
