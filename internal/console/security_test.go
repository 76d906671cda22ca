package console

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestEveryEndpointNeedsALoginAndIsDescribed(t *testing.T) {
	t.Parallel()
	r := serveShop(t, inlineConfig)
	text := r.expect(http.StatusOK, "GET", "/openapi.json", nil)
	var document struct {
		Paths      map[string]map[string]any
		Components struct{ Schemas object }
	}
	must(t, json.Unmarshal([]byte(text), &document))
	for _, e := range (&Console{}).endpoints() {
		r.expectWith(http.StatusUnauthorized, e.method, apiPrefix+e.path, nil)
		same(t, e.method+" "+e.path+" is described", document.Paths[apiPrefix+e.path][strings.ToLower(e.method)] != nil, true)
	}
	for _, reference := range regexp.MustCompile(`"\$ref":"(.*?)"`).FindAllStringSubmatch(text, -1) {
		same(t, reference[1]+" resolves", document.Components.Schemas[strings.TrimPrefix(reference[1], "#/components/schemas/")] != nil, true)
	}
	r.expectWith(http.StatusUnauthorized, "GET", apiPrefix+"/config?token="+token, nil)
	r.expect(http.StatusNotFound, "GET", "/nothing", nil)
}

func (r *rig) logIn() (cookie *http.Cookie, csrfToken string) {
	r.Helper()
	got := r.expectWith(http.StatusOK, "POST", apiPrefix+"/session", object{"token": token})
	var session sessionReply
	must(r, json.Unmarshal([]byte(got.body), &session))
	cookie, err := http.ParseSetCookie(got.header.Get("Set-Cookie"))
	must(r, err)
	return cookie, session.CSRFToken
}

func TestASessionNeedsItsCSRFTokenAndItsOwnSite(t *testing.T) {
	t.Parallel()
	r := serveShop(t, inlineConfig)
	cookie, csrfToken := r.logIn()
	same(t, "HttpOnly and SameSite", cookie.HttpOnly && cookie.SameSite == http.SameSiteStrictMode, true)
	evaluate := func(status int, headers ...string) {
		t.Helper()
		r.expectWith(status, "POST", apiPrefix+"/config/evaluate", `{"config": {}}`, append(headers, "Cookie", cookie.Name+"="+cookie.Value)...)
	}
	_, anothers := r.logIn()
	evaluate(http.StatusOK, csrfHeader, csrfToken, "Origin", r.url)
	evaluate(http.StatusForbidden)
	evaluate(http.StatusForbidden, csrfHeader, anothers)
	for _, header := range [][]string{
		{"Origin", "http://other.test"},
		{"Origin", "null"},
		{"Origin", r.url + "0"},
		{"Sec-Fetch-Site", "same-site"},
		{"Host", "rebound.test"},
	} {
		evaluate(http.StatusForbidden, csrfHeader, csrfToken, header[0], header[1])
	}
	r.expectWith(http.StatusOK, "DELETE", apiPrefix+"/session", nil, csrfHeader, csrfToken, "Cookie", cookie.Name+"="+cookie.Value)
	evaluate(http.StatusUnauthorized, csrfHeader, csrfToken)
	contains(t, r.expectWith(http.StatusOK, "GET", "/", nil, "Sec-Fetch-Site", "cross-site").header.Get("Content-Security-Policy"),
		"default-src 'none'", "frame-ancestors 'none'")
}

func TestWrongTokensAreLimitedAndEndNoSession(t *testing.T) {
	t.Parallel()
	r := serveShop(t, inlineConfig)
	cookie, _ := r.logIn()
	for range maxWrongTokens / 2 {
		r.expectWith(http.StatusUnauthorized, "POST", apiPrefix+"/session", object{"token": "wrong"})
		r.expectWith(http.StatusUnauthorized, "GET", apiPrefix+"/config", nil, "Authorization", "Bearer wrong")
	}
	throttled := r.expectWith(http.StatusTooManyRequests, "POST", apiPrefix+"/session", object{"token": token})
	same(t, "Retry-After is set", throttled.header.Get("Retry-After") != "", true)
	r.expectWith(http.StatusOK, "GET", apiPrefix+"/config", nil, "Cookie", cookie.Name+"="+cookie.Value)
}

func TestALimitIsForOneClientAndEnds(t *testing.T) {
	now := time.Now()
	limit := newAttempts(func() time.Time { return now })
	for range maxWrongTokens {
		limit.note("[2001:db8::1]:1", false)
	}
	same(t, "the wait of its neighbour", limit.note("[2001:db8::2]:2", true), attemptWindow)
	same(t, "the wait of another", limit.note("192.0.2.1:1", true), 0)
	now = now.Add(attemptWindow)
	same(t, "its wait later", limit.note("[2001:db8::1]:1", true), 0)
}

func TestSessionsExpire(t *testing.T) {
	now := time.Now()
	all := newSessions(func() time.Time { return now })
	used, _ := all.open("")
	polled, _ := all.open("")
	const step = sessionIdleTime / 2
	for age := step; age <= sessionLifetime; age += step {
		now = now.Add(step)
		same(t, "one in use at "+age.String(), all.find(used, true) != nil, age < sessionLifetime)
		same(t, "one that only polls at "+age.String(), all.find(polled, false) != nil, age < sessionIdleTime)
	}
	for range maxSessions {
		all.open("")
	}
	same(t, "the number kept", len(all.byID), maxSessions)
}

func TestBadBodiesAreRefusedWithoutAnEcho(t *testing.T) {
	t.Parallel()
	r := serveShop(t, inlineConfig)
	for _, body := range []string{
		`{"config": {"password": "` + canary,
		`["` + canary + `"]`,
		`{"config": "` + canary + `"}`,
		`{"` + canary + `": 1}`,
		`{"version": 1}`,
		`{"config": {}} {}`,
		``,
	} {
		r.expect(http.StatusBadRequest, "POST", "/config/evaluate", body)
	}
	r.expect(http.StatusRequestEntityTooLarge, "POST", "/config/evaluate", strings.Repeat(" ", maxBody+1))
	r.expectWith(http.StatusRequestEntityTooLarge, "POST", apiPrefix+"/session", strings.Repeat(" ", maxLoginBody+1))
	r.expectWith(http.StatusBadRequest, "POST", apiPrefix+"/session", object{"token": token, "name": "a\x1b[2Jb"})
}

func TestTLSMakesTheCookieSecure(t *testing.T) {
	t.Parallel()
	r := serveShop(t, inlineConfig)
	certificate := loadKeyPair(t, t.TempDir(), "localhost")
	r.serve(Options{File: r.file(shop, ""), Certificate: certificate, Hosts: []string{"admin.test"}})
	trusted := x509.NewCertPool()
	trusted.AddCert(certificate.lastGood.Load().Leaf)
	r.url = "https" + strings.TrimPrefix(r.url, "http")
	r.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted, ServerName: "localhost"}}}
	cookie, _ := r.logIn()
	same(t, "Secure", cookie.Secure, true)
	r.expectWith(http.StatusOK, "GET", "/", nil, "Host", "admin.test", "Origin", "https://admin.test")
	r.expectWith(http.StatusForbidden, "GET", "/", nil, "Host", "admin.test", "Origin", "http://admin.test")
}

func TestHelpIsSanitised(t *testing.T) {
	for text, want := range map[string]string{
		"**a** `<b>`":                  "<p><strong>a</strong> <code>&lt;b&gt;</code></p>",
		"<script>alert(1)</script>":    "<p>&lt;script&gt;alert(1)&lt;/script&gt;</p>",
		"[a](javascript:alert(1))":     "<p>a</p>",
		"[a](/api/v1/config)":          "<p>a</p>",
		"![a](https://a.example/a)":    "<p></p>",
		`[a](https://a.example "t\"")`: `<p><a href="https://a.example" rel="noreferrer noopener" target="_blank">a</a></p>`,
	} {
		same(t, text, strings.TrimSpace(newMarkdown().html(text)), want)
	}
}
