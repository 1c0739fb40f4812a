resources: [objects.yaml]
configMapGenerator:
  - {name: settings, literals: [a=b]}
