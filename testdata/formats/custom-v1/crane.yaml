apiVersion: stored.test/v1
kind: Widget
metadata: {name: crane}
spec:
  template:
    metadata: {labels: {app: crane}}
    spec:
      containers:
        - name: main
          image: crane:1
          env: [{name: PASSWORD, value: "${{ config.password }}"}]
