{{- define "variable" }}
                - {name: {{ index . 0 | quote }}, value: {{ index . 1 | quote }}}
{{- end }}
{{- $config := .Values.config }}
{{- $federation := $config.federation | default dict }}
# It never runs, so an API server alone can install it. Each item's token is in a variable that is named after its owner.
apiVersion: batch/v1
kind: CronJob
metadata: {name: relay}
spec:
  schedule: "0 0 1 1 *"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: relay
              image: lab.test/busybox:1
              env:
                {{- include "variable" (list "domain" $config.domain) }}
                {{- range $items := list $federation.peers $config.mirrors }}
                {{- range $items }}{{ if .token }}{{ include "variable" (list .owner .token) }}{{ end }}{{ end }}
                {{- end }}
                {{- range $name, $key := $config.keys }}{{ include "variable" (list $name $key) }}{{ end }}
                {{- range $part, $text := $config.storage }}{{ include "variable" (list $part $text) }}{{ end }}
                {{- range $part, $text := $config.login }}{{ include "variable" (list $part $text) }}{{ end }}
                {{- with $federation.password }}{{ include "variable" (list "federation" .) }}{{ end }}
                {{- with $config.signingKey }}{{ include "variable" (list "signingKey" .) }}{{ end }}
