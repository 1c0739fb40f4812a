{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'takes-no-argument' } }
