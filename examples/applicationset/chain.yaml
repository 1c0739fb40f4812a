apiVersion: argocd-chain/v1
kind: Chain
vars:
  CLUSTER: {default: local, pattern: "[a-z0-9-]+"}
  TIER: {enum: [dev, prod], default: dev}
  REPLICAS: {default: 1}
stages:
  - helm:
      chart: ../charts/web
      releaseName: web
      valuesObject:
        replicas: ${REPLICAS}
        env: {CLUSTER: "${CLUSTER}"}
  - name: production
    when: {TIER: prod}
    kustomize:
      commonAnnotations: {example.com/pager: "oncall-${CLUSTER}"}
