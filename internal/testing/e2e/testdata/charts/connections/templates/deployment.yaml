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
          envFrom: [{secretRef: {name: app}}]
          env:
            - {name: PASSWORD, valueFrom: {secretKeyRef: {name: app, key: password}}}
            - {name: HOST, value: db}
            - {name: LITERAL_URL, value: "postgres://app:{{ .Values.password }}@$(HOST)/app"}
            - {name: EXPANDED_URL, value: "postgres://app:$(PASSWORD)@$(HOST)/app"}
            - {name: QUERY_URL, value: "https://api/?token={{ .Values.password }}&v=1"}
            - {name: KEYWORDS, value: "host=$(HOST) password=$(PASSWORD) dbname=app"}
            - {name: GO_MYSQL, value: "app:$(PASSWORD)@tcp(db:3306)/app"}
          args: ["--database=postgres://app:$(PASSWORD)@db/app", "--password={{ .Values.password }}", "-secret", "redis://:{{ .Values.password }}@cache"]
