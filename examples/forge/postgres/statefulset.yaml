apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: postgres
spec:
  serviceName: postgres
  template:
    spec:
      securityContext:
        runAsNonRoot: true
        # OpenShift chooses the user and the group itself.
        runAsUser: '${{ "security.openshift.io/v1" in cluster.apiVersions ? null : dyn(70) }}'
        fsGroup: '${{ "security.openshift.io/v1" in cluster.apiVersions ? null : dyn(70) }}'
      containers:
        - name: postgres
          image: postgres:17-alpine
          env:
            # Files, because a pod is restarted when the value of a variable is rotated.
            - {name: POSTGRES_USER_FILE, value: /etc/login/username}
            - {name: POSTGRES_PASSWORD_FILE, value: /etc/login/password}
            - {name: POSTGRES_DB, value: forge}
            - {name: PGDATA, value: /var/lib/postgresql/data/pgdata}
          ports:
            - {name: postgres, containerPort: 5432}
          readinessProbe:
            # With a role or a database that does not exist, each probe would log an error.
            exec: {command: [sh, -c, 'pg_isready --host localhost --dbname "$POSTGRES_DB" --username "`cat $POSTGRES_USER_FILE`"']}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql/data}
            - {name: login, mountPath: /etc/login, readOnly: true}
      volumes:
        - name: login
          secret: {secretName: postgres}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 10Gi}}
