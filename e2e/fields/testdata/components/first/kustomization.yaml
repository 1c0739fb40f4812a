apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
commonAnnotations: {last-component: first, first: applied}
