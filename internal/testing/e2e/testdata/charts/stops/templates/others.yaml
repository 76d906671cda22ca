{{- if eq .Values.use "resource" }}
apiVersion: example.test/v1
kind: Database
metadata: {name: app}
spec: {user: app, password: {{ .Values.password }}}
{{- end }}
{{- if eq .Values.use "configmap" }}
apiVersion: v1
kind: ConfigMap
metadata: {name: unseen}
data:
  password: {{ .Values.password }}
{{- end }}
{{- if eq .Values.use "encoded" }}
apiVersion: v1
kind: Secret
metadata: {name: encoded}
data:
  password: {{ .Values.password }}
{{- end }}
{{- if eq .Values.use "namespace" }}
apiVersion: v1
kind: Secret
metadata: {name: far, namespace: elsewhere}
stringData:
  password: {{ .Values.password }}
{{- end }}
{{- if eq .Values.use "branch" }}
{{- if contains "K" .Values.password }}
apiVersion: v1
kind: ConfigMap
metadata: {name: extra}
data:
  a: b
{{- end }}
{{- end }}
