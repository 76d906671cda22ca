apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  GITEA__server__ROOT_URL: {{ printf "%s://%s/" (.Values.tls.cert | empty | ternary "http" "https") .Values.domain | quote }}
  GITEA__security__INSTALL_LOCK: "true"
  GITEA__database__DB_TYPE: postgres
  GITEA__database__HOST: {{ printf "%s:%v" .Values.database.host .Values.database.port | quote }}
  GITEA__database__NAME: {{ .Values.database.name | quote }}
  GITEA__storage__STORAGE_TYPE: minio
  GITEA__storage__MINIO_USE_SSL: "true"
  GITEA__storage__MINIO_ENDPOINT: {{ .Values.storage.endpoint | quote }}
  GITEA__storage__MINIO_BUCKET: {{ .Values.storage.bucket | quote }}
