{{- $ca := genCA "ca" 30 }}
{{- $server := genSignedCert "server" nil (list "server") 30 $ca }}
{{- $token := randAlphaNum 32 }}
apiVersion: v1
kind: Secret
metadata: {name: app}
stringData:
  token: {{ $token }}
  ascii: {{ randAscii 40 | quote }}
  bytes: {{ randBytes 32 }}
  uuid: {{ uuidv4 }}
  time: {{ now | date "2006-01-02T15:04:05" | quote }}
  hashed: {{ $token | bcrypt }}
  ca.crt: {{ $ca.Cert | quote }}
  app.yaml: |
    token: "{{ $token }}"
    password: {{ .Values.password }}
    {{- with .Values.level }}
    level: {{ . }}
    {{- end }}
  {{- if .Values.copy }}
  copy: {{ $token }}
  fresh: {{ randAlphaNum 8 }}
  {{- end }}
  {{- if .Values.peer }}
  peer.crt: {{ (genSignedCert "peer" nil nil 30 $ca).Cert | quote }}
  {{- end }}
---
apiVersion: v1
kind: Secret
metadata: {name: server}
type: kubernetes.io/tls
stringData:
  tls.crt: {{ $server.Cert | quote }}
  tls.key: {{ $server.Key | quote }}
{{- if .Values.outside }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: {{ .Release.Namespace }} }
webhooks:
  - name: app.example.test
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {name: app, namespace: {{ .Release.Namespace }} }
      caBundle: {{ $ca.Cert | b64enc }}
{{- end }}
