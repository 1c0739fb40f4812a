apiVersion: argocd-chain/v1
kind: Chain
vars:
  REPLICAS: {default: 2, description: How many pods to run}
stages:
  - jsonnet:
      libs: [lib]
      extVars:
        - {name: app, value: "${ARGOCD_APP_NAME}"}
      tlas:
        - {name: replicas, value: "${REPLICAS}", code: true}
