# Adds the sidecar to Argo CD's own manifests. Set the image "argocd-chain" in
# the kustomization that lists this component; see docs/install.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: argocd-chain-policy
    files: [policy.yaml]
    options:
      # The sidecar reloads a changed policy, so the pod need not restart.
      disableNameSuffixHash: true
      labels:
        app.kubernetes.io/name: argocd-chain-policy
        app.kubernetes.io/part-of: argocd
patches:
  - path: repo-server.yaml
  - path: parameters.yaml
