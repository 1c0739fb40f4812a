apiVersion: argocd-chain/v1
kind: Policy
keys:
  # In the sidecar, this is a file of a mounted Secret, such as /keys/shop.txt.
  - {ageFile: throwaway.agekey, projects: [shop]}
