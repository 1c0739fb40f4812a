apiVersion: example.com/v1
kind: ImageMirror
metadata:
  name: mirror
  annotations:
    config.kubernetes.io/function: |
      container:
        image: registry.example.com/functions/image-mirror:1.0
registry: mirror.example.com
