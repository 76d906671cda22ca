{{- define "name" }}{{ if .Values.recurse }}{{ template "name" . }}{{ end }}recursion{{ end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ template "name" . }}
