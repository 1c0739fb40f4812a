apiVersion: argocd-chain/v1
kind: Chain
stages:
  - helm: {chart: chart}
    output: rendered/all.yaml
  - plugin:
      name: fill-in
      path: rendered
      env: {FIELD: password}
