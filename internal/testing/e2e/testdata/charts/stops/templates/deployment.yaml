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
          volumeMounts: [{name: config, mountPath: /etc/app}]
          env:
            - {name: LITERAL, value: {{ .Values.password }}}
          {{- if eq .Values.use "probe" }}
          livenessProbe:
            exec: {command: [ping, "--password=$(LITERAL)"]}
          {{- end }}
      volumes: [{name: config, secret: {secretName: app}}]
