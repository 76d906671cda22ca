package e2e_test

import (
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"github.com/joho/godotenv"
	"github.com/lib/pq"
	"github.com/magiconair/properties"
	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
	"golang.org/x/crypto/bcrypt"
	"gopkg.in/ini.v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard"
)

func (r *rig) url(text string) *url.URL {
	r.Helper()
	parsed, err := url.Parse(text)
	r.must(err)
	return parsed
}

func (r *rig) passwordInURL(text string) string {
	r.Helper()
	password, _ := r.url(text).User.Password()
	return password
}

// passwordIn fails on a password that is read as anything but text.
func (r *rig) passwordIn(unmarshal func([]byte, any) error, text string) string {
	r.Helper()
	var document map[string]any
	r.must(unmarshal([]byte(text), &document))
	password, isText := document["password"].(string)
	if !isText {
		r.Fatalf("the password is not text in %q", text)
	}
	return password
}

func (r *rig) run(env map[string]string, argv ...string) string {
	r.Helper()
	cmd := exec.CommandContext(r.Context(), argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = r.TempDir(), []string{"PATH=/usr/bin:/bin"}
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	printed, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("%q: %v\n%s", argv, err, printed)
	}
	return string(printed)
}

func TestConnectionStringsGiveBackThePassword(t *testing.T) {
	r := newRig(t, "connections")
	r.setPassword("first")
	r.podWaits()
	r.install("first")
	for _, password := range []string{rigAwkward, "0123", "a b\n"} {
		r.must(r.rotateTo(password))
		c := r.container()
		for _, name := range []string{"STORED_URL", "LITERAL_URL", "EXPANDED_URL"} {
			r.equal(name, r.passwordInURL(c.Env[name]), password)
			r.equal(name+"'s host", r.url(c.Env[name]).Host, "db")
		}
		r.equal("PASSWORD", c.Env["PASSWORD"], password)
		r.equal("QUERY_URL", r.url(c.Env["QUERY_URL"]).Query().Get("token"), password)
		r.equal("GO_MYSQL", c.Env["GO_MYSQL"], "app:"+password+"@tcp(db:3306)/app")
		keywords, err := pq.NewConfig(c.Env["KEYWORDS"])
		r.must(err)
		r.equal("KEYWORDS", []string{keywords.Host, keywords.Password, keywords.Database}, []string{"db", password, "app"})
		r.equal("--database", r.passwordInURL(strings.TrimPrefix(c.Argv[0], "--database=")), password)
		r.equal("--password", c.Argv[1], "--password="+password)
		r.equal("-secret", r.passwordInURL(c.Argv[3]), password)
	}
	r.secondSyncWritesNothing()
}

func TestFilesOfEachSyntaxGiveBackThePassword(t *testing.T) {
	r := newRig(t, "files")
	r.setPassword("first")
	r.podWaits()
	r.install("first")
	// A dotenv file can hold neither ' nor a backslash.
	for _, password := range []string{"0123", "yes", strings.NewReplacer("'", "", `\`, "").Replace(rigAwkward)} {
		r.must(r.rotateTo(password))
		files := r.container().Files
		for name, got := range r.passwordsInFiles(func(name string) string { return files["/secret/"+name].Content }) {
			r.equal(name, got, password)
		}
		r.equal("the ConfigMap's file", r.passwordIn(yaml.Unmarshal, files["/configmap/app.yaml"].Content), password)
		r.equal("its mode", files["/configmap/app.yaml"].Mode, 0o440)
		r.equal("the other files", files["/secret/plain.txt"].Content+files["/configmap/plain.txt"].Content, "no credentialno credential")
		r.equal("the first line", strings.Split(files["/secret/app.yaml"].Content, "\n")[0], "# The comment stays.")
	}
	r.secondSyncWritesNothing()
}

func (r *rig) passwordsInFiles(file func(name string) string) map[string]string {
	var fromXML struct {
		Password string `xml:"password"`
	}
	r.must(xml.Unmarshal([]byte(file("app.xml")), &fromXML))
	env, err := godotenv.Unmarshal(file("app.env"))
	r.must(err)
	pair, err := base64.StdEncoding.DecodeString(r.passwordIn(json.Unmarshal, file("base64-in.json")))
	r.must(err)
	return map[string]string{
		"JSON":           r.passwordIn(json.Unmarshal, file("app.json")),
		"YAML":           r.passwordIn(yaml.Unmarshal, file("app.yaml")),
		"YAML, unnamed":  r.passwordIn(yaml.Unmarshal, file("unnamed")),
		"TOML":           r.passwordIn(toml.Unmarshal, file("app.toml")),
		"properties":     properties.MustLoadString(file("app.properties")).GetString("password", ""),
		"XML":            fromXML.Password,
		"dotenv":         env["password"],
		"shell":          r.run(nil, "sh", "-c", file("app.sh")),
		"URL in YAML":    r.passwordInURL(r.passwordIn(yaml.Unmarshal, file("url-in.yaml"))),
		"JSON in YAML":   r.passwordIn(json.Unmarshal, r.passwordIn(yaml.Unmarshal, file("json-in.yaml"))),
		"base64 in JSON": strings.TrimPrefix(string(pair), "app:"),
	}
}

func TestARefusedKeyKeepsItsLastGoodValueAndHoldsBackNoOther(t *testing.T) {
	r := newRig(t, "guarded")
	r.install("first")
	r.fails(r.rotateTo(rigAwkward), "config.password", "key app.ini of Secret app keeps its last good value", "key app.conf of Secret app", "go-ini")
	data := r.data("app")
	r.equal("app.ini", data["app.ini"], "[database]\npassword = first\n")
	r.equal("app.conf", data["app.conf"], "login app first;\n")
	r.equal("app.json", r.passwordIn(json.Unmarshal, data["app.json"]), rigAwkward)
}

func TestAPodWaitsForAKeyThatWasRefusedFromTheStart(t *testing.T) {
	r := newRig(t, "guarded")
	r.apply()
	r.fails(r.rotateTo(rigAwkward), "config.password", "key app.ini of Secret app is not written")
	r.podWaits()
}

func TestAComponentCanNameTheSyntaxOfAFile(t *testing.T) {
	r := newRig(t, "guarded")
	r.component = "syntax: {app.ini: go-ini, app/app.conf: raw}"
	r.install(rigAwkward)
	file, err := ini.Load([]byte(r.data("app")["app.ini"]))
	r.must(err)
	r.equal("app.ini", file.Section("database").Key("password").String(), rigAwkward)
	r.equal("app.conf", r.data("app")["app.conf"], "login app "+rigAwkward+";\n")
}

func TestHashesFollowThePassword(t *testing.T) {
	r := newRig(t, "hashes")
	r.install("first")
	r.must(r.rotateTo(rigAwkward))
	data, password := r.data("app"), []byte(rigAwkward)
	r.equal("base64", data["base64"], base64.StdEncoding.EncodeToString(password))
	r.equal("sha1", data["sha1"], fmt.Sprintf("%x", sha1.Sum(password)))
	r.equal("sha256", data["sha256"], fmt.Sprintf("%x", sha256.Sum256(password)))
	r.equal("sha512", data["sha512"], fmt.Sprintf("%x", sha512.Sum512(password)))
	for _, key := range []string{"bcrypt", "htpasswd", "viaTpl"} {
		r.equal(key, bcrypt.CompareHashAndPassword([]byte(strings.TrimPrefix(data[key], "app:")), password), nil)
	}
	r.secondSyncWritesNothing()
}

func TestAPasswordThatIsQuotedInATemplateIsFoundInItsHash(t *testing.T) {
	r := newRig(t, "hashes")
	r.values = `password: plain, viaTpl: '{{ bcrypt "${{ config.password }}" }}'`
	r.install(rigAwkward)
	r.must(bcrypt.CompareHashAndPassword([]byte(r.data("app")["viaTpl"]), []byte(rigAwkward)))
}

func TestKeysThatAreReadByNameStayUnderTheirName(t *testing.T) {
	r := newRig(t, "byname")
	r.component = "readByName: [declared/password]"
	r.install("first")
	r.must(r.rotateTo(rigAwkward))
	for _, name := range []string{"unseen", "in-role", "declared"} {
		r.equal(name, r.data(name)["password"], rigAwkward)
	}
	r.equal("the plain key", r.data("unseen")["plain"], "text")
	r.equal("the label", r.secret("unseen").Labels["watched"], "yes")
	r.equal("the copy that only a pod read", r.data("mounted"), map[string]string{})
	for _, variable := range r.view().Pods["Deployment/app"].Spec.Containers[0].Env {
		r.equal("the Secret of "+variable.Name, variable.ValueFrom.SecretKeyRef.Name, "outside")
	}
}

func TestKeysThatTheApplicationWritesSurviveASync(t *testing.T) {
	r := newRig(t, "byname")
	r.install("first")
	r.setKey("unseen", "added", "by the application")
	r.setKey("unseen", "filledByApp", "by the application")
	r.must(r.rotateTo("second"))
	r.equal("the keys", r.data("unseen"), map[string]string{"added": "by the application", "filledByApp": "by the application", "password": "second", "plain": "text"})
	r.secondSyncWritesNothing()
}

func TestTypedSecretsAreCreatedWhole(t *testing.T) {
	r := newRig(t, "typed")
	r.apply()
	r.fails(r.sync(lanyard.SyncOptions{}), "config.password", `"outside" does not exist`)
	if r.secret("tls") != nil {
		t.Error("a typed Secret was created without all of its keys")
	}
	r.must(r.rotateTo(rigAwkward))
	r.equal("the types", []corev1.SecretType{r.secret("tls").Type, r.secret("pull").Type}, []corev1.SecretType{corev1.SecretTypeTLS, corev1.SecretTypeDockerConfigJson})
	r.equal("tls", r.data("tls"), map[string]string{"tls.crt": "public", "tls.key": rigAwkward})
	var pull struct {
		Auths map[string]struct {
			Password string
			Auth     []byte
		}
	}
	r.must(json.Unmarshal([]byte(r.data("pull")[corev1.DockerConfigJsonKey]), &pull))
	login := pull.Auths["registry.test"]
	r.equal("the login", []string{login.Password, string(login.Auth)}, []string{rigAwkward, "app:" + rigAwkward})
}

func TestAShellNeverRunsAPassword(t *testing.T) {
	r := newRig(t, "scripts")
	r.install("first")
	spec := r.view().Pods["Deployment/app"].Spec.Containers[0]
	for _, password := range []string{rigAwkward, "'; echo ran; '", `"; echo ran; "`, "$(echo ran) *", "a\nEOF\necho ran", `\`} {
		r.must(r.rotateTo(password))
		c, once := r.container(), "["+password+"]"
		r.equal("the command", r.run(c.Env, c.Argv...), strings.Repeat(once, 5)+password+"\n")
		r.equal("the probe", r.run(c.Env, spec.LivenessProbe.Exec.Command...), once+once)
		r.equal("the hook", r.run(c.Env, spec.Lifecycle.PreStop.Exec.Command...), once)
	}
}
