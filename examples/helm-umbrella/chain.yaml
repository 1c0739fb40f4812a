apiVersion: argocd-chain/v1
kind: Chain
vars:
  TAG: {default: "1.30", description: The image's tag}
  REPLICAS: {default: 2}
stages:
  - helm:
      valuesObject:
        web:
          replicas: ${REPLICAS}
      parameters:
        - {name: web.image.tag, value: "${TAG}"}
