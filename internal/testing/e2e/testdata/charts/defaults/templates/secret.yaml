apiVersion: v1
kind: Secret
metadata: {name: app}
stringData:
  password: {{ .Values.admin.password }}
  apiToken: written-in-the-template
  bound-password: {{ .Values.password }}
