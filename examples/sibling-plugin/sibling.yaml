# The plugin.yaml of another sidecar. Like argocd-vault-plugin, it reads the
# manifests in its folder and fills in placeholders; $PASSWORD is its container's.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: fill-in
spec:
  generate:
    command: [awk]
    args:
      - '$2 == "<" ENVIRON["ARGOCD_ENV_FIELD"] ">" { sub(/<.*/, ""); $0 = $0 ENVIRON["PASSWORD"] } { print }'
      - all.yaml
