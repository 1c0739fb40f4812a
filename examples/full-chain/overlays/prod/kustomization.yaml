patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/priorityClassName
        value: production
