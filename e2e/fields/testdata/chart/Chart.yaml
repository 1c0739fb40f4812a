apiVersion: v2
name: mirror
description: Prints all that Helm tells a chart.
version: 1.2.3
appVersion: "4.5"
kubeVersion: ">=1.19.0"
dependencies:
  - {name: extra, version: 0.1.0, condition: extra.enabled}
