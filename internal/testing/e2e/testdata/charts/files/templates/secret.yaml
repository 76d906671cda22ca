apiVersion: v1
kind: Secret
metadata: {name: app}
stringData:
  app.json: {{ dict "password" .Values.password | toJson | quote }}
  app.yaml: |
    # The comment stays.
    password: {{ .Values.password }}
  app.toml: |
    password = "{{ .Values.password }}"
  app.properties: |
    password={{ .Values.password }}
  app.xml: |
    <app><password>{{ .Values.password }}</password></app>
  app.env: |
    password={{ .Values.password }}
  app.sh: |
    printf %s '{{ .Values.password }}'
  unnamed: |
    user: app
    password: {{ .Values.password }}
  url-in.yaml: |
    password: postgres://app:{{ .Values.password }}@db/app
  base64-in.json: |
    {"password": "{{ printf "app:%s" .Values.password | b64enc }}"}
  json-in.yaml: |
    password: |
      {"password": "{{ .Values.password }}"}
  plain.txt: no credential
