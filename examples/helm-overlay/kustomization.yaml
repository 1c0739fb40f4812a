# The chart's objects arrive as further resources.
resources:
  - budget.yaml
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/automountServiceAccountToken
        value: false
