{{- range $index := until (int .Values.services) }}
{{- $service := dict "root" $ "index" $index }}
{{- $name := include "services.name" $service }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "services.metadata" $service | nindent 2 }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "services.metadata" $service | nindent 2 }}
data:
  user: {{ $name | b64enc }}
  password: {{ include "services.password" $service | b64enc }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "services.metadata" $service | nindent 2 }}
data:
  settings.yaml: | {{- toYaml $.Values.settings | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata: {{- include "services.metadata" $service | nindent 2 }}
spec:
  clusterIP: None
  selector: {{- include "services.selector" $service | nindent 4 }}
  ports: [{name: http, port: 80, targetPort: http}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "services.metadata" $service | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "services.selector" $service | nindent 6 }}
  template:
    metadata:
      labels: {{- include "services.selector" $service | nindent 8 }}
      annotations:
        checksum/password: {{ include "services.password" $service | sha256sum }}
    spec:
      serviceAccountName: {{ $name }}
      containers:
        - name: service
          image: {{ $.Values.image }}:{{ $.Chart.AppVersion }}
          ports: [{name: http, containerPort: 8080}]
          env:
            - name: USER
              valueFrom: {secretKeyRef: {name: {{ $name }}, key: user}}
            - name: PASSWORD
              valueFrom: {secretKeyRef: {name: {{ $name }}, key: password}}
          readinessProbe: {httpGet: {path: /ready, port: http}}
          resources: {{- toYaml $.Values.resources | nindent 12 }}
          securityContext: {{- toYaml $.Values.securityContext | nindent 12 }}
          volumeMounts: [{name: settings, mountPath: /etc/service}]
      volumes:
        - {name: settings, configMap: {name: {{ $name }}}}
{{- end }}
