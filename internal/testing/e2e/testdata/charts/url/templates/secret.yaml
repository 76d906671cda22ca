apiVersion: v1
kind: Secret
metadata: {name: app}
stringData:
  URL: postgres://app:{{ .Values.password }}@db/app
  PASSWORD: {{ .Values.password }}
