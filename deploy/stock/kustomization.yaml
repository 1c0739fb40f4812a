# The same sidecar, run by Argo CD's own argocd-cmp-server. List it in place of ../sidecar.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components: [../sidecar]
patches:
  - path: repo-server.yaml
  - path: parameters.yaml
