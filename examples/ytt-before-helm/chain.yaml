apiVersion: argocd-chain/v1
kind: Chain
vars:
  ENV: {enum: [dev, prod], default: dev, description: Which sizes to use}
  USERS: {default: 1200, description: How many users to size for}
stages:
  - ytt:
      files: [sizing.yaml]
      inPlace: true
      dataValues:
        env: ${ENV}
        users: ${USERS}
  - helm: {chart: chart, valueFiles: [sizing.yaml]}
