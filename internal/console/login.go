package console

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	csrfHeader = "X-CSRF-Token"
	// backgroundHeader marks a page's polling, which must not keep an unattended session alive.
	backgroundHeader = "X-Background"
	maxNameLength    = 64
)

type loginRequest struct {
	Token string `json:"token"`
	Name  string `json:"name,omitempty" jsonschema_description:"Recorded in the history. It is not verified."`
}

type sessionReply struct {
	CSRFToken string `json:"csrfToken,omitempty" jsonschema_description:"To be sent as X-CSRF-Token with every request but a GET."`
	Name      string `json:"name,omitempty"`
}

func (c *Console) logIn(r *request, login loginRequest) (sessionReply, error) {
	if err := c.checkToken(r, login.Token); err != nil {
		return sessionReply{}, err
	}
	name := strings.TrimSpace(login.Name)
	isTooLong := utf8.RuneCountInString(name) > maxNameLength
	isUnprintable := strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) })
	if isTooLong || isUnprintable || strings.Contains(name, login.Token) {
		return sessionReply{}, refuse(http.StatusBadRequest,
			"the name goes into the history: use at most %d printable characters, and not the token", maxNameLength)
	}
	id, opened := c.sessions.open(name)
	r.session = opened
	c.setCookie(r, id, int(sessionLifetime.Seconds()))
	return c.describeSession(r, none{})
}

func (c *Console) describeSession(r *request, _ none) (sessionReply, error) {
	if r.session == nil {
		return sessionReply{}, nil
	}
	return sessionReply{CSRFToken: r.session.csrfToken, Name: r.session.name}, nil
}

func (c *Console) logOut(r *request, _ none) (none, error) {
	if cookie, err := r.Cookie(c.cookieName()); err == nil {
		c.sessions.close(cookie.Value)
	}
	c.setCookie(r, "", -1)
	return none{}, nil
}

// cookieName keeps apart the consoles on one host, as cookies ignore the port.
func (c *Console) cookieName() string { return "lanyard." + c.Target.Namespace + "." + c.Target.Name }

func (c *Console) setCookie(r *request, id string, maxAge int) {
	http.SetCookie(r.response, &http.Cookie{
		Name:     c.cookieName(),
		Value:    id,
		Path:     apiPrefix,
		MaxAge:   maxAge,
		HttpOnly: true,
		SameSite: http.SameSiteStrictMode,
		Secure:   r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https://"),
	})
}

func (c *Console) authenticate(r *request) error {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return c.checkToken(r, token)
	}
	if cookie, err := r.Cookie(c.cookieName()); err == nil {
		isActivity := r.Header.Get(backgroundHeader) == ""
		r.session = c.sessions.find(cookie.Value, isActivity)
	}
	switch {
	case r.session == nil:
		return refuse(http.StatusUnauthorized, "log in, or send the token as Authorization: Bearer")
	case r.Method != http.MethodGet && !equal(r.Header.Get(csrfHeader), r.session.csrfToken):
		return refuse(http.StatusForbidden, "the %s header is missing or wrong: reload the page", csrfHeader)
	}
	return nil
}

func (c *Console) checkToken(r *request, token string) error {
	correct := equal(token, c.Token.Reveal())
	if wait := c.attempts.note(r.RemoteAddr, correct); wait > 0 {
		seconds := int(wait.Seconds()) + 1
		r.response.Header().Set("Retry-After", strconv.Itoa(seconds))
		return refuse(http.StatusTooManyRequests, "too many wrong tokens: try again in %d seconds", seconds)
	}
	if !correct {
		return refuse(http.StatusUnauthorized, "that is not the token")
	}
	return nil
}

// equal compares in constant time. It compares digests, so that the time does not show the length either.
func equal(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}

// author is who the history says made a revision.
func (r *request) author() string {
	switch {
	case r.session == nil:
		return "console API"
	case r.session.name == "":
		return "console"
	}
	return r.session.name + " (console)"
}
