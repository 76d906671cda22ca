apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata:
      labels: {app: app}
      annotations:
        checksum/secret: {{ include (print .Template.BasePath "/secret.yaml") . | sha256sum | quote }}
        restart: {{ randAlphaNum 5 | quote }}
    spec:
      containers:
        - name: app
          image: app
          volumeMounts: [{name: config, mountPath: /etc/app}]
      volumes: [{name: config, secret: {secretName: app}}]
