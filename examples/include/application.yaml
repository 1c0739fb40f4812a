apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: queues
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/team/apps.git
    targetRevision: main
    path: examples/include
    plugin:
      name: chain
  destination:
    server: https://kubernetes.default.svc
    namespace: queues
