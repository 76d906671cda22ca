//go:build forge

package forge

import (
	"strings"
	"testing"
)

// startExternalDatabase runs PostgreSQL as the Service db, on a port of its own. The role that owns the database is no superuser.
func (s *site) startExternalDatabase(role, password string) {
	s.t.Helper()
	s.setSecret("db", map[string]string{"username": "postgres", "password": "the-superusers-password"})
	s.create(`{apiVersion: v1, kind: Service, metadata: {name: db}, spec: {selector: {app: db}, ports: [{port: 6543, targetPort: 5432}]}}`)
	s.create(`{apiVersion: v1, kind: Pod, metadata: {name: db, labels: {app: db}}, spec: {securityContext: {runAsUser: 70},
  containers: [{name: db, image: "` + postgresImage + `", volumeMounts: [{name: login, mountPath: /login}],
    env: [{name: PGDATA, value: /tmp/data}, {name: POSTGRES_DB, value: forge},
      {name: POSTGRES_USER_FILE, value: /login/username}, {name: POSTGRES_PASSWORD_FILE, value: /login/password}],
    readinessProbe: {exec: {command: [pg_isready]}, periodSeconds: 1}}],
  volumes: [{name: login, secret: {secretName: db}}]}}`)
	s.kubectl("wait", "--for=condition=Ready", "--timeout=2m", "pod/db")
	s.asSuperuser(`CREATE ROLE "` + role + `" LOGIN PASSWORD '` + password + `'; ALTER DATABASE forge OWNER TO "` + role + `"`)
}

func (s *site) asSuperuser(sql string) {
	s.t.Helper()
	s.exec("db", "psql", "--command", sql)
}

// databaseAccepts logs in at the pod's own address, as the server asks for no password on loopback.
func (s *site) databaseAccepts(pod, role, password string) bool {
	s.t.Helper()
	address := s.kubectl("get", "pod", pod, "--output=jsonpath={.status.podIP}")
	_, err := s.node.Exec(s.namespace, pod, "env", "PGUSER="+role, "PGPASSWORD="+password, "psql", "--host", address, "--dbname=forge", "--command=SELECT 1")
	if err != nil {
		mentions(s.t, "a refused login", err, "password authentication failed")
	}
	return err == nil
}

func TestTheJobChangesThePasswordOfAnExternalDatabase(t *testing.T) {
	s := newSite(t)
	// SQL takes this name only between quotes.
	const role = "Forge-app"
	setLogin := func(username, password string) {
		s.setSecret("pg-app", map[string]string{"username": username, "password": password})
	}
	s.startExternalDatabase(role, "the-first-password")
	const settings = "database: {mode: external, host: db, port: 6543, login: {secretRef: {name: pg-app}}}"

	setLogin(role, "a-wrong-password")
	s.configure(settings)
	contents := func() string { return s.kubectl("get", "all,secrets,configmaps,leases,pvc", "--output=name") }
	before := contents()
	refusal, err := s.tryLanyard("preflight", "-f", "install.yaml")
	equal(t, "preflight fails", err != nil, true)
	mentions(t, "preflight", refusal, "Forge cannot log in to the database.")
	mentions(t, "preflight", refusal, "password authentication failed")
	equal(t, "the namespace after preflight", contents(), before)

	setLogin(role, "the-first-password")
	s.apply(settings)
	s.visitor().awaitServer()
	p := s.newProject(s.credential("admin", "password"))
	url := p.advertised("clone_url")
	p.push(url)

	const punctuation = `it's "new"; -- :password \q $(HOME) $$ @/#%é` + "`id`"
	setLogin(role, punctuation)
	s.replacesServer(func() { s.lanyard("sync") })
	equal(t, "the database accepts the new password", s.databaseAccepts("db", role, punctuation), true)
	equal(t, "it accepts the old one", s.databaseAccepts("db", role, "the-first-password"), false)
	p.isServed("after the rotation", url)
	s.backsUp()

	const inUse = "set-by-someone-else"
	s.asSuperuser(`ALTER ROLE "` + role + `" PASSWORD '` + inUse + `'`)
	setLogin(role, inUse)
	s.replacesServer(func() { s.lanyard("sync") })
	p.isServed("after someone else has changed the server", url)

	server := s.pod("server").UID
	for _, refused := range []struct{ username, password, reason string }{
		{"nobody", "for-a-missing-role", "does not exist"},
		{role, "md5" + strings.Repeat("0f", 16), "looks like a hash"},
	} {
		setLogin(refused.username, refused.password)
		output, err := s.tryLanyard("sync")
		equal(t, "the sync fails", err != nil, true)
		mentions(t, "the sync and the status", output+s.lanyard("status"), refused.reason)
		equal(t, "the database accepts the password in use", s.databaseAccepts("db", role, inUse), true)
		equal(t, "the server's pod", s.pod("server").UID, server)
		equal(t, "the database has logged the new password", strings.Contains(s.kubectl("logs", "db"), refused.password), false)
	}

	setLogin(role, inUse)
	s.lanyard("sync")
	s.lanyard("status", "--check")
	p.isServed("after the Secret is put back", url)
}
