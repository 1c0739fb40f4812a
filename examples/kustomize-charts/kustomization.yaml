apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
helmGlobals:
  chartHome: ../charts
helmCharts:
  - name: web
    releaseName: storefront
    valuesInline:
      replicas: 3
  - name: web
    releaseName: admin
labels:
  - pairs: {team: shop}
