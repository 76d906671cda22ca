# Sets the new password in PostgreSQL, before any pod gets it. A role may change its own, so no superuser is needed.
apiVersion: batch/v1
kind: Job
metadata:
  name: forge-change-password
spec:
  backoffLimit: 2
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        # OpenShift chooses the user itself.
        runAsUser: '${{ "security.openshift.io/v1" in cluster.apiVersions ? null : dyn(70) }}'
      containers:
        - name: psql
          image: postgres:17-alpine
          env:
            - {name: PGHOST, value: '${{ config.database.mode == "internal" ? "forge-postgres" : config.database.host }}'}
            - {name: PGPORT, value: '${{ config.database.mode == "internal" ? "5432" : string(config.database.port) }}'}
            - {name: PGDATABASE, value: forge}
            - {name: PGCONNECT_TIMEOUT, value: "10"}
            - {name: NEW_USERNAME, value: '${{ config.database.login.username }}'}
            - {name: NEW_PASSWORD, value: '${{ config.database.login.password }}'}
            - {name: OLD_USERNAME, value: '${{ previous(config.database.login.username) }}'}
            - {name: OLD_PASSWORD, value: '${{ previous(config.database.login.password) }}'}
          command:
            - sh
            - -ec
            - |
              sql() { psql --no-psqlrc --no-password --quiet --output=/dev/null --set=ON_ERROR_STOP=1 "$@"; }
              new_login_works() { PGUSER=$NEW_USERNAME PGPASSWORD=$NEW_PASSWORD sql --command='SELECT 1'; }

              # An earlier run, or someone else, may have changed the server already.
              if new_login_works 2>/dev/null; then exit 0; fi

              # ALTER ROLE would take these for no password, or for a hash of one, and lock everyone out.
              case $NEW_PASSWORD in
                '' | md5???????????????????????????????? | SCRAM-SHA-256?*:*:*)
                  echo 'the new password is empty or looks like a hash; choose another' >&2
                  exit 1
              esac

              # psql reads the values from its environment and quotes them itself.
              PGUSER=$OLD_USERNAME PGPASSWORD=$OLD_PASSWORD sql <<'END'
              \getenv username NEW_USERNAME
              \getenv password NEW_PASSWORD
              -- The server logs a statement that fails, so find a missing role with one that holds no password.
              SELECT pg_has_role(:'username', 'USAGE');
              ALTER ROLE :"username" PASSWORD :'password';
              END
              new_login_works
