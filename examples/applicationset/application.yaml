# What applicationset.yaml generates for its first cluster.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: web-europe
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/team/apps.git
    targetRevision: main
    path: examples/applicationset
    plugin:
      name: chain
      parameters:
        - {name: CLUSTER, string: europe}
        - {name: TIER, string: prod}
        - {name: REPLICAS, string: "4"}
  destination:
    name: europe
    namespace: web
