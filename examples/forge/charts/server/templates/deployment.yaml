apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "server.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "server.labels" . | nindent 8 }}
      annotations:
        checksum/config: {{ include (print $.Template.BasePath "/configmap.yaml") . | sha256sum }}
        checksum/secrets: {{ include (print $.Template.BasePath "/secrets.yaml") . | sha256sum }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      securityContext:
        runAsNonRoot: true
        {{- /* OpenShift chooses the user itself. */}}
        {{- if not (.Capabilities.APIVersions.Has "security.openshift.io/v1") }}
        runAsUser: 1000
        fsGroup: 1000
        {{- end }}
      initContainers:
        - name: migrate
          {{- include "server.container" . | nindent 10 }}
          args: [gitea, migrate]
        # Gitea makes its first user an administrator, so that user must exist before the server listens.
        - name: admin
          {{- include "server.container" . | nindent 10 }}
          env:
            - {name: ADMIN_DOMAIN, value: {{ .Values.domain | quote }}}
            - name: ADMIN_USERNAME
              valueFrom:
                secretKeyRef: {name: {{ .Release.Name }}-admin-login, key: username}
            - name: ADMIN_PASSWORD
              valueFrom:
                secretKeyRef: {name: {{ .Release.Name }}-admin-login, key: password}
          args:
            - sh
            - -ec
            - |
              admins=`gitea admin user list --admin`
              if echo "$admins" | awk '$1 ~ /^[0-9]+$/ {print $2}' | grep -qixF -e "$ADMIN_USERNAME"; then
                set -- change-password
              else
                set -- create --admin --email="$ADMIN_USERNAME@$ADMIN_DOMAIN"
              fi
              exec gitea admin user "$@" --username="$ADMIN_USERNAME" --password="$ADMIN_PASSWORD" --must-change-password=false
        {{- range .Values.sso }}
        - name: sso-{{ .id }}
          {{- include "server.container" $ | nindent 10 }}
          env:
            - {name: PROVIDER, value: {{ .id | quote }}}
            - {name: ISSUER, value: {{ .issuer | quote }}}
            - {name: CLIENT_ID, value: {{ .clientId | quote }}}
            - name: CLIENT_SECRET
              valueFrom:
                secretKeyRef: {name: {{ $.Release.Name }}-sso, key: {{ .id | quote }}}
          args:
            - sh
            - -c
            - |
              id=`gitea admin auth list | awk -v name="$PROVIDER" '$2 == name {print $1}'`
              if [ -n "$id" ]; then set -- update-oauth --id "$id"; else set -- add-oauth; fi
              exec gitea admin auth "$@" --name "$PROVIDER" --provider openidConnect \
                --key "$CLIENT_ID" --secret "$CLIENT_SECRET" \
                --auto-discover-url "$ISSUER/.well-known/openid-configuration"
        {{- end }}
      containers:
        - name: server
          {{- include "server.container" . | nindent 10 }}
          ports:
            - {name: http, containerPort: 3000}
            {{- if .Values.ssh.host }}
            - {name: ssh, containerPort: 2222}
            {{- end }}
          readinessProbe:
            httpGet: {path: /api/healthz, port: http}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: {{ .Release.Name }}}
        - name: config
          emptyDir: {}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Release.Name }}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: {{ .Values.persistence.size }}}}
