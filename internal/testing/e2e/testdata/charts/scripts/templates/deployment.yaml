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
          env: [{name: LITERAL, value: {{ .Values.password }}}]
          command: [sh, -ec]
          args:
            - |
              printf '[%s]' {{ .Values.password }} '{{ .Values.password }}' "{{ .Values.password }}" $(LITERAL) "$(LITERAL)"
              cat <<EOF
              {{ .Values.password }}
              EOF
          livenessProbe:
            exec: {command: [sh, -c, "printf '[%s]' {{ .Values.password }} $(LITERAL)"]}
          lifecycle:
            preStop:
              exec: {command: [env, -u, cache, sh, -o, errexit, -c, "printf '[%s]' '{{ .Values.password }}'"]}
