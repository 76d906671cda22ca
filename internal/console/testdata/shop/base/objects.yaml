# Nothing here has to run to be ready, so an API server alone can install it.
apiVersion: v1
kind: ConfigMap
metadata: {name: shop}
data:
  domain: ${{ config.domain }}
  code: ${{ config.code }}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report}
spec:
  schedule: "0 0 1 1 *"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: report
              image: lab.test/busybox:1
              env:
                - {name: PASSWORD, value: "${{ config.password }}"}
                - {name: SIGNING_KEY, value: "${{ config.signingKey }}"}
