apiVersion: argocd-chain/v1
kind: Chain
vars:
  NAME: {type: string}
  REPLICAS: {default: 1}
stages:
  - helm:
      chart: ../../charts/web
      releaseName: ${NAME}
      valuesObject:
        replicas: ${REPLICAS}
