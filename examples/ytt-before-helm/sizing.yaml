#@ load("@ytt:data", "data")
#@ prod = data.values.env == "prod"
---
replicas: #@ max(2, data.values.users // 400) if prod else 1
#@ if/end prod:
memory: 256Mi
