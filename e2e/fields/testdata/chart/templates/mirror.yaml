apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
data:
  values: {{ toJson .Values | quote }}
  types: "{{ range $key, $value := .Values }}{{ $key }}={{ kindOf $value }} {{ end }}"
  release: {{ toJson .Release | quote }}
  chart: {{ toJson .Chart | quote }}
  template: {{ toJson .Template | quote }}
  files: "{{ range $name, $_ := .Files }}{{ $name }} {{ end }}"
  helm: {{ .Capabilities.HelmVersion.Version | quote }}
  kube: "{{ .Capabilities.KubeVersion }} {{ .Capabilities.KubeVersion.GitVersion }} {{ .Capabilities.KubeVersion.Major }} {{ .Capabilities.KubeVersion.Minor }}"
  apis: {{ .Capabilities.APIVersions | sortAlpha | join " " | quote }}
