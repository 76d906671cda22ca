{{- define "server.labels" -}}
app.kubernetes.io/name: server
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{/* What the server and its init containers share. */}}
{{- define "server.container" -}}
image: {{ .Values.image }}
envFrom:
  - configMapRef: {name: {{ .Release.Name }}}
  - secretRef: {name: {{ .Release.Name }}}
volumeMounts:
  - {name: data, mountPath: /var/lib/gitea}
  - {name: config, mountPath: /etc/gitea}
{{- end }}
