apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data:
  values: {{ omit .Values "password" "cert" | toJson | quote }}
  cert: {{ .Values.cert | quote }}
---
apiVersion: v1
kind: Pod
metadata: {name: {{ .Release.Name }}}
spec: {containers: [{name: wiki, env: [{name: PASSWORD, value: {{ .Values.password | default "" | quote }}}]}]}
