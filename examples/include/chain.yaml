apiVersion: argocd-chain/v1
kind: Chain
stages:
  - include: {path: queue, vars: {NAME: mail, REPLICAS: 3}}
  - include: {path: queue, vars: {NAME: sms}}
  - helm: {chart: ../charts/web, releaseName: console}
    output: console/rendered.yaml
  - name: console
    include: {path: console}
  - kustomize:
      commonAnnotations: {example.com/team: messaging}
