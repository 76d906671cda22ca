apiVersion: v1
kind: ConfigMap
metadata: {name: app}
data:
  app.yaml: |
    password: "{{ .Values.password }}"
  plain.txt: no credential
