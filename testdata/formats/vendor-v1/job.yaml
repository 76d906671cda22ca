apiVersion: batch/v1
kind: Job
metadata: {name: login}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: login
          image: example.com/login:1
          env: [{name: PASSWORD, value: '${{ config.password }}'}]
