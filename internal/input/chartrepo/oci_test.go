package chartrepo

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/lanyard-dev/lanyard/internal/base/oci"
)

func newRegistry() http.Handler {
	return registry.New(registry.Logger(slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)))
}

// push stores chart as Helm stores a signed one.
func push(t *testing.T, address string, mediaType types.MediaType) {
	t.Helper()
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), "application/vnd.cncf.helm.config.v1+json")
	provenance := static.NewLayer([]byte("signed"), "application/vnd.cncf.helm.chart.provenance.v1.prov")
	artifact, err := mutate.AppendLayers(base, provenance, static.NewLayer(chart, mediaType))
	must(t, err)
	tag, err := name.NewTag(address)
	must(t, err)
	must(t, remote.Write(tag, artifact))
}

func registryWithApp(t *testing.T) http.Handler {
	handler := newRegistry()
	push(t, serve(t, handler).Listener.Addr().String()+"/app:1.2.3", chartMediaType)
	return handler
}

func loginFile(t *testing.T, host string) string {
	return writeFile(t, "config.json", fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, host, encodedLogin))
}

func useHelper(t *testing.T, host, script string) {
	helper := writeFile(t, "docker-credential-test", "#!/bin/sh\n"+script)
	t.Setenv("PATH", filepath.Dir(helper)+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("HELM_REGISTRY_CONFIG", writeFile(t, "config.json", fmt.Sprintf(`{"credHelpers": {%q: "test"}}`, host)))
}

func TestBothSpellingsOfARegistrysChartShareACacheEntry(t *testing.T) {
	client, server := newClient(t), serve(t, newRegistry())
	charts := server.Listener.Addr().String() + "/charts"
	push(t, charts+"/app:1.2.3_build", chartMediaType)
	wantChart(t, client, Ref{Chart: "oci://" + charts + "/app", Version: "1.2.3+build"}, chart)
	server.Close()
	wantChart(t, client, Ref{Chart: "app", Repo: "oci://" + charts, Version: "1.2.3+build"}, chart)
}

func TestAMissingChartAndAnImageAreExplained(t *testing.T) {
	client, host := newClient(t), serve(t, newRegistry()).Listener.Addr().String()
	wantError(t, client, appIn("oci://"+host), "404 Not Found")
	push(t, host+"/app:1.2.3", types.OCILayer)
	wantError(t, client, appIn("oci://"+host), "not a Helm chart")
}

// withBlobs serves a registry's manifests, and leaves its blobs to another handler.
func withBlobs(t *testing.T, blobs http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", registryWithApp(t))
	mux.Handle("/v2/app/blobs/", blobs)
	return mux
}

func TestALayerThatDiffersFromItsDigestIsRefused(t *testing.T) {
	server := serve(t, withBlobs(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(archiveOf("the chars"))
	})))
	wantError(t, newClient(t), appIn("oci://"+server.Listener.Addr().String()), "checksum")
}

func TestARegistrysLoginComesFromTheUsualPlaces(t *testing.T) {
	host := serve(t, requireLogin(password, registryWithApp(t))).Listener.Addr().String()
	for place, logIn := range map[string]func(*testing.T){
		"Helm":   func(t *testing.T) { t.Setenv("HELM_REGISTRY_CONFIG", loginFile(t, host)) },
		"Docker": func(t *testing.T) { t.Setenv("DOCKER_CONFIG", filepath.Dir(loginFile(t, host))) },
		"helper": func(t *testing.T) { useHelper(t, host, `echo '{"Username": "ann", "Secret": "`+password+`"}'`) },
	} {
		t.Run(place, func(t *testing.T) {
			client := newClient(t)
			wantError(t, client, appIn("oci://"+host), "helm registry login "+host)
			logIn(t)
			wantChart(t, client, appIn("oci://"+host), chart)
		})
	}
}

func TestARegistrysErrorsHideTheLogin(t *testing.T) {
	client, host := newClient(t), serve(t, requireLogin("another", newRegistry())).Listener.Addr().String()
	t.Setenv("HELM_REGISTRY_CONFIG", loginFile(t, host))
	wantError(t, client, appIn("oci://"+host), "401 Unauthorized")
	useHelper(t, host, "echo "+password+"; exit 1")
	wantError(t, client, appIn("oci://"+host), "credential helper")
}

func TestATokenServicesAnswerIsNotShown(t *testing.T) {
	client := newClient(t)
	host := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/token" {
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprintf(w, `{"got": %q}`, r.Header.Get("Authorization"))
	})).Listener.Addr().String()
	t.Setenv("HELM_REGISTRY_CONFIG", loginFile(t, host))
	wantError(t, client, appIn("oci://"+host), "gave no token")
}

func TestARegistrysLoginDoesNotFollowARedirect(t *testing.T) {
	storage := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if login := r.Header.Get("Authorization"); login != "" {
			t.Errorf("the storage host got %s", login)
		}
		_, _ = w.Write(chart)
	}))
	blobs := http.RedirectHandler(storage.URL, http.StatusTemporaryRedirect)
	client, host := newClient(t), serve(t, requireLogin(password, withBlobs(t, blobs))).Listener.Addr().String()
	t.Setenv("HELM_REGISTRY_CONFIG", loginFile(t, host))
	wantChart(t, client, appIn("oci://"+host), chart)
}

func TestDockerHubsLoginIsFoundUnderItsOldName(t *testing.T) {
	repository, err := name.NewRepository("registry-1.docker.io/team/app")
	must(t, err)
	file := loginFile(t, authn.DefaultAuthKey)
	for variable, value := range map[string]string{"HELM_REGISTRY_CONFIG": file, "DOCKER_CONFIG": filepath.Dir(file)} {
		newClient(t)
		t.Setenv(variable, value)
		login, err := oci.Login(t.Context(), repository)
		must(t, err)
		if got, err := login.Authorization(); err != nil || got.Password != password {
			t.Errorf("%s: got %+v and error %v", variable, got, err)
		}
	}
}

type answerAll struct{}

func (answerAll) RoundTrip(*http.Request) (*http.Response, error) {
	return httptest.NewRecorder().Result(), nil
}

func TestPlainHTTPIsForLoopbackOnly(t *testing.T) {
	for address, allowed := range map[string]bool{
		"http://localhost": true, "http://127.0.0.2:5000": true, "http://[::1]": true, "https://registry.test": true,
		"http://registry.test": false, "http://localhost.test": false,
	} {
		response, err := oci.RequireTLS(answerAll{}).RoundTrip(httptest.NewRequest(http.MethodGet, address, nil))
		if err == nil {
			response.Body.Close()
		}
		if refused := err != nil && strings.Contains(err.Error(), "must serve HTTPS"); refused == allowed {
			t.Errorf("%s: got error %v, want allowed=%v", address, err, allowed)
		}
	}
}
