apiVersion: v1
kind: Secret
metadata: {name: app}
stringData:
  app.yaml: |
    password: {{ .Values.password }}
    level: {{ .Values.level }}
