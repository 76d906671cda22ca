{{- with .Values.database }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $.Release.Name }}-backup
stringData:
  url: {{ printf "postgres://%s:%s@%s:%v/%s" .username .password .host .port .name | quote }}
{{- end }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ .Release.Name }}-backup
spec:
  schedule: {{ .Values.backup.schedule | quote }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: OnFailure
          securityContext:
            runAsNonRoot: true
            {{- /* OpenShift chooses the user itself. */}}
            {{- if not (.Capabilities.APIVersions.Has "security.openshift.io/v1") }}
            runAsUser: 70
            fsGroup: 70
            {{- end }}
          containers:
            - name: dump
              image: {{ .Values.backup.image }}
              command: [sh, -c, 'pg_dump --format custom --file "/backups/`date +%a`.dump" "$DATABASE_URL"']
              env:
                - name: DATABASE_URL
                  valueFrom:
                    secretKeyRef: {name: {{ .Release.Name }}-backup, key: url}
              volumeMounts:
                - {name: backups, mountPath: /backups}
          volumes:
            - name: backups
              persistentVolumeClaim: {claimName: {{ .Release.Name }}-backup}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Release.Name }}-backup
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: {{ .Values.backup.size }}}}
