apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: example.com/depot/web:1
          env:
            - {name: URL, value: "db://${{ config.login.username }}:${{ config.login.password }}@db"}
            - {name: TOKEN, value: "${{ config.tokens.map(name, config.tokens[name])[0] }}"}
            - {name: STORAGE, value: "${{ config.storage.id }}/${{ config.storage.key }}"}
            - {name: MAIL, value: "${{ config.mail ? config.mailPassword : '' }}"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker}
spec:
  selector: {matchLabels: {app: worker}}
  template:
    metadata: {labels: {app: worker}}
    spec:
      containers:
        - name: worker
          image: example.com/depot/worker:1
          env:
            - {name: API_KEY, value: "${{ config.apiKey }}"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: datasource}
data: {url: "https://metrics/?key=${{ config.apiKey }}"}
