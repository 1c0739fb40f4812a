# rendered.yaml is the output of the helm stage, so the prefix reaches only that chart.
resources:
  - rendered.yaml
namePrefix: admin-
