apiVersion: v1
kind: Secret
metadata: {name: app}
stringData:
  base64: {{ .Values.password | b64enc }}
  sha1: {{ .Values.password | sha1sum | quote }}
  sha256: {{ .Values.password | sha256sum | quote }}
  sha512: {{ .Values.password | sha512sum | quote }}
  bcrypt: {{ .Values.password | bcrypt }}
  htpasswd: {{ htpasswd "app" .Values.password }}
  viaTpl: {{ tpl .Values.viaTpl . }}
