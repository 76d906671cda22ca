apiVersion: v1
kind: Secret
metadata: {name: app}
stringData:
  app.ini: |
    [database]
    password = {{ .Values.password }}
  app.conf: |
    login app {{ .Values.password }};
  app.json: '{"password": "{{ .Values.password }}"}'
