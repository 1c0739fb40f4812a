apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: web
  namespace: argocd
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - list:
        elements:
          - {cluster: europe, tier: prod, replicas: "4"}
          - {cluster: staging, tier: dev, replicas: "1"}
  template:
    metadata:
      name: "web-{{ .cluster }}"
    spec:
      project: default
      source:
        repoURL: https://git.example.com/team/apps.git
        targetRevision: main
        path: examples/applicationset
        plugin:
          name: chain
          parameters:
            - {name: CLUSTER, string: "{{ .cluster }}"}
            - {name: TIER, string: "{{ .tier }}"}
            - {name: REPLICAS, string: "{{ .replicas }}"}
      destination:
        name: "{{ .cluster }}"
        namespace: web
