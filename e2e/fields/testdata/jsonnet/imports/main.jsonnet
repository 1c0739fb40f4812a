{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' }, data: { lib: import 'lib.libsonnet', near: importstr 'near.txt' } }
