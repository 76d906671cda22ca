apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/instance: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app.kubernetes.io/instance: {{ .Release.Name }}}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
        {{- /* OpenShift chooses the user itself. */}}
        {{- if not (.Capabilities.APIVersions.Has "security.openshift.io/v1") }}
        runAsUser: 65534
        {{- end }}
      containers:
        - name: web
          image: {{ .Values.image }}
          command:
            - sh
            - -ec
            - |
              mkdir -p /srv/www
              printf '%s\n' "$GREETING" > /srv/www/index.html
              printf '/:admin:%s\n' "$PASSWORD" > /srv/httpd.conf
              trap 'exit 0' TERM
              httpd -f -p 8080 -h /srv/www -c /srv/httpd.conf & wait $!
          env:
            - {name: GREETING, value: {{ .Values.greeting | quote }}}
            - name: PASSWORD
              valueFrom:
                secretKeyRef: {name: {{ .Release.Name }}, key: password}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            tcpSocket: {port: http}
            periodSeconds: 1
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: srv, mountPath: /srv}
      volumes:
        - {name: srv, emptyDir: {}}
