apiVersion: v1
kind: ConfigMap
metadata:
  name: extra
data:
  values: {{ toJson .Values | quote }}
