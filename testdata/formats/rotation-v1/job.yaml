apiVersion: batch/v1
kind: Job
spec:
  template:
    spec:
      containers:
        - name: job
          image: example.com/tools/sql:1
          env:
            - {name: NEW, value: "${{ config.login.username }}:${{ config.login.password }}"}
            - {name: OLD, value: "${{ previous(config.login.password) }}"}
