apiVersion: v1
kind: Secret
metadata: {name: web}
stringData:
  SESSION: {{ randAlphaNum 24 | quote }}
  URL: db://app:{{ .Values.password }}@db/{{ .Values.release }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: plain
  annotations: {deployed: {{ now | date "2006-01-02T15:04:05" | quote }} }
data: {note: rendered, only{{ .Values.release }}: here}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: web}
  ports: [{port: 80}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web, release: {{ quote .Values.release }} }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: web
          image: lab.test/busybox:1
          command: [sh, -c, 'mkdir /www; cd /www; echo "$RELEASE $URL" >url; echo "$SESSION" >session; httpd -f']
          readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}
          envFrom: [{secretRef: {name: web}}]
          env:
            - {name: RELEASE, value: replaced}
            - {name: RELEASE, value: {{ quote .Values.release }} }
---
# The API server adds to the claim's template, which a tool must not take for drift.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: store}
spec:
  replicas: 0
  selector:
    matchLabels: {app: store}
  template:
    metadata:
      labels: {app: store}
    spec:
      containers:
        - name: store
          image: lab.test/busybox:1
          ports: [{containerPort: 80}]
          env: [{name: NAME, valueFrom: {fieldRef: {fieldPath: metadata.name} } }]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
