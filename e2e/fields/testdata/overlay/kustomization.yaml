# Sets each field that an Application can set, to show which replace and which add.
resources: [../base]
components: [../components/first]
namePrefix: old-
nameSuffix: -old
namespace: old
commonLabels: {owner: old}
commonAnnotations: {note: old}
images: [{name: web, newName: old-web, newTag: "2.0"}]
replicas: [{name: web, count: 2}]
patches:
  - patch: "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: NodePort}}"
