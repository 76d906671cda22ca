apiVersion: batch/v1
kind: Job
metadata: {name: change-password}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: change
          image: lab.test/busybox:1
          command: [sh, -c, 'echo "the server refuses $NEW"; exit 1']
          env: [{name: NEW, value: "${{ config.password }}"}]
