apiVersion: batch/v1
kind: CronJob
metadata: {name: report}
spec:
  schedule: "@daily"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: report
              image: "web:1"
              env:
                - {name: COLOUR, value: "${{ config.colour }}"}
                - {name: SESSION_KEY, value: "${{ config.sessionKey }}"}
                - {name: URL, value: "postgres://forge:${{ config.database.login.password }}@db"}
