image:
  repository: nginx
  tag: "1.27"
replicas: 1
resources: {}
env: {}
