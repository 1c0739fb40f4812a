image:
  tag: ${TAG}
replicas: ${REPLICAS}
env:
  DATABASE: host(db-${ENV})
