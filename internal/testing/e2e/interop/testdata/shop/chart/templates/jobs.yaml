{{- define "job" }}
spec:
  ttlSecondsAfterFinished: 1
  template:
    spec:
      restartPolicy: OnFailure
      containers:
        - name: job
          image: lab.test/busybox:1
          command: [sh, -c, {{ quote . }}]
          envFrom: [{secretRef: {name: web}}]
{{- end }}
apiVersion: batch/v1
kind: Job
metadata:
  generateName: prepare-
  annotations: {helm.sh/hook: "pre-install,pre-upgrade"}
{{- include "job" `test -n "$URL" -a "$A" = ab` }}
          env: [{name: A, value: a}, {name: A, value: $(A)b}]
---
# This hook cannot end before the server runs.
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations: {helm.sh/hook: "post-install,pre-upgrade"}
{{- include "job" "until timeout 2 wget -q -O /dev/null http://web/url; do sleep 1; done" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: setup-{{ now | date "20060102-150405" }}
{{- include "job" "true" }}
