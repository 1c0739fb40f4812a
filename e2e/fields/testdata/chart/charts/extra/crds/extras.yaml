apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: extras.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: extras, kind: Extra}
  versions: [{name: v1, served: true, storage: true}]
