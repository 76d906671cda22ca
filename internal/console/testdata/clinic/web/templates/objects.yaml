apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: web
          image: lab.test/busybox:1
          command: [sh, -c, 'echo "serving with $TOKEN"; sleep 3600']
          env:
            - {name: TOKEN, value: {{ .Values.token | quote }}}
            - {name: PASSWORD, value: {{ .Values.password | quote }}}
            - {name: SESSION_KEY, value: {{ .Values.sessionKey | quote }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data: {color: blue}
{{- range $hook, $works := dict "test" true "pre-upgrade" .Values.migrates }}
---
apiVersion: v1
kind: Pod
metadata: {name: {{ $hook }}, annotations: {helm.sh/hook: {{ $hook }}}}
spec:
  restartPolicy: Never
  containers:
    - name: main
      image: lab.test/busybox:1
      command: [sh, -c, 'echo "{{ $hook }} ran with $TOKEN"; {{ $works }}']
      env: [{name: TOKEN, value: {{ $.Values.token | quote }}}]
{{- end }}
