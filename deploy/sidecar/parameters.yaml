apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cmd-params-cm
data:
  # The history is often most of what the repo-server would send for each render.
  reposerver.plugin.tar.exclusions: .git
