apiVersion: argocd-chain/v1
kind: Policy
remotes:
  - url: oci://registry.example.com/charts/
    usernameFile: /creds/registry/username
    passwordFile: /creds/registry/password
    projects: [shop]
