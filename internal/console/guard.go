package console

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// contentPolicy allows only the console's own files. Scripts can write HTML only through the Trusted Types
// policy "help", which the pages use for a vendor's help text.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types help"

// guard keeps other sites from using a browser to reach the console.
func (c *Console) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy":      contentPolicy,
			"X-Content-Type-Options":       "nosniff",
			"X-Frame-Options":              "DENY",
			"Referrer-Policy":              "no-referrer",
			"Cache-Control":                "no-store",
			"Cross-Origin-Opener-Policy":   "same-origin",
			"Cross-Origin-Resource-Policy": "same-origin",
		} {
			w.Header().Set(name, value)
		}
		switch {
		case !c.answersTo(r.Host):
			writeError(w, refuse(http.StatusForbidden,
				"the console does not answer to this host name: add it with --allow-host, or to console.hosts"))
		case isForeign(r):
			writeError(w, refuse(http.StatusForbidden, "the request comes from another site's page"))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// answersTo accepts IP addresses, localhost and the configured names. That stops DNS rebinding,
// in which an attacker points a name of their own at the console.
func (c *Console) answersTo(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	if _, err := netip.ParseAddr(name); err == nil || strings.EqualFold(name, "localhost") {
		return true
	}
	return name != "" && slices.ContainsFunc(c.Hosts, func(allowed string) bool { return strings.EqualFold(allowed, name) })
}

// isForeign reports whether another site's page made the request. A link from elsewhere may open a page, and nothing more.
func isForeign(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		// Behind a proxy that ends TLS, the page has https and this request does not.
		isOwnHTTPS := strings.EqualFold(origin, "https://"+r.Host)
		isOwnHTTP := r.TLS == nil && strings.EqualFold(origin, "http://"+r.Host)
		return !isOwnHTTPS && !isOwnHTTP
	}
	site := r.Header.Get("Sec-Fetch-Site")
	return strings.HasPrefix(r.URL.Path, "/api/") && (site == "cross-site" || site == "same-site")
}
