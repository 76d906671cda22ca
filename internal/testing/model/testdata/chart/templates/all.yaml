# Each version has a ConfigMap, a variable and a key of the Secret that the others lack.
apiVersion: v1
kind: Secret
metadata:
  name: settings
stringData:
  made: {{ randAlphaNum 20 | quote }}
  url-{{ .Values.version }}: "db://{{ .Values.token }}:{{ .Values.key }}@host"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: version-{{ .Values.version }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: hook
  annotations:
    helm.sh/hook: pre-install,pre-upgrade,pre-rollback
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Mi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: app
          image: lab.test/busybox:1
          env:
            - name: VERSION_{{ .Values.version }}
              value: "yes"
            - name: TOKEN
              value: {{ .Values.token | quote }}
            - name: KEY
              value: {{ .Values.key | quote }}
            - name: MADE
              valueFrom:
                secretKeyRef: {name: settings, key: made}
            - name: URL
              valueFrom:
                secretKeyRef: {name: settings, key: url-{{ .Values.version }} }
{{- if .Values.clusterRole }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Values.clusterRole }}
{{- end }}
