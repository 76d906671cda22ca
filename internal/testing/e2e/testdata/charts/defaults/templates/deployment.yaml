apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata:
      labels: {app: app}
    spec:
      containers:
        - name: app
          image: app
          env:
            - {name: PASSWORD, valueFrom: {secretKeyRef: {name: app, key: {{ .Values.secretKey }}}}}
            - {name: TLS_SECRET, value: {{ .Values.tlsSecret }}}
            - {name: ALLOW_EMPTY_PASSWORD, value: {{ .Values.allowEmptyPassword | quote }}}
