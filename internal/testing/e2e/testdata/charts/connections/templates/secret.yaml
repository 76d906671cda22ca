apiVersion: v1
kind: Secret
metadata: {name: app}
stringData:
  password: {{ .Values.password }}
  STORED_URL: postgres://app:{{ .Values.password }}@db/app
