image:
  tag: ${TAG}
replicas: ${REPLICAS}
