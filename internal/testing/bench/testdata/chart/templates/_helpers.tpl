{{- define "services.name" -}}
{{ printf "%s-%d" .root.Release.Name .index | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "services.selector" -}}
app.kubernetes.io/name: {{ include "services.name" . }}
app.kubernetes.io/instance: {{ .root.Release.Name }}
{{- end }}

{{- define "services.metadata" -}}
name: {{ include "services.name" . }}
labels:
  {{- include "services.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end }}

{{- define "services.password" -}}
{{ index .root.Values.passwords (mod .index (len .root.Values.passwords)) }}
{{- end }}
