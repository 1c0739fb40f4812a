# Labels each object with kustomize's version.
resources: [../base]
buildMetadata: [managedByLabel]
