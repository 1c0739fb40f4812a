# For Argo CD's stock argocd-cmp-server. `argocd-chain serve` needs no such file.
# There is no spec.version, as Argo CD would add it to the name that Applications give.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: chain
spec:
  generate:
    command: [argocd-chain, generate]
  parameters:
    dynamic:
      command: [argocd-chain, parameters]
