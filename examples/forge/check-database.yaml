# Tries the real login from inside the cluster, before an apply changes anything.
apiVersion: batch/v1
kind: Job
metadata:
  name: forge-check-database
spec:
  template:
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        # OpenShift chooses the user itself.
        runAsUser: '${{ "security.openshift.io/v1" in cluster.apiVersions ? null : dyn(70) }}'
      containers:
        - name: psql
          image: postgres:17-alpine
          command: [psql, --no-psqlrc, --no-password, --quiet, --output=/dev/null, --command=SELECT 1]
          env:
            - {name: PGHOST, value: '${{ config.database.host }}'}
            - {name: PGPORT, value: '${{ string(config.database.port) }}'}
            - {name: PGDATABASE, value: forge}
            - {name: PGCONNECT_TIMEOUT, value: "10"}
            - {name: PGUSER, value: '${{ config.database.login.username }}'}
            - {name: PGPASSWORD, value: '${{ config.database.login.password }}'}
