package release

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/render"
)

// shortestRedacted keeps a value such as "app" from blotting out every other word.
const shortestRedacted = 6

// A redactor is the second line of defence. Lanyard puts no value where it
// could be shown, but a live object, an event or a webhook's answer may hold one.
type redactor struct{ forms []string }

func (r *redactor) addCredential(c render.Credential, secret *corev1.Secret) {
	for part, key := range c.Keys {
		if secret == nil || slices.Contains([]string{"username", "server", "cert", "ca"}, part) {
			continue
		}
		r.add(secret.Data[key])
		if password, err := recipe.DockerPassword.Apply(secret.Data[key]); err == nil {
			r.add(password)
		}
	}
}

func (r *redactor) add(value []byte) {
	text := strings.TrimSpace(string(value))
	if len(text) < shortestRedacted {
		return
	}
	quoted, _ := json.Marshal(text) // Any string can be.
	escaped, _ := recipe.URL.Apply([]byte(text))
	forms := []string{text, string(quoted[1 : len(quoted)-1]), string(escaped), url.QueryEscape(text), url.UserPassword("", text).String()[1:], base64.RawStdEncoding.EncodeToString(value)}
	r.addForms(forms...)
}

func (r *redactor) addForms(forms ...string) {
	for _, form := range forms {
		if form != "" && !slices.Contains(r.forms, form) {
			r.forms = append(r.forms, form)
		}
	}
	slices.SortStableFunc(r.forms, func(a, b string) int { return len(b) - len(a) })
}

func (r *redactor) text(text string) string {
	for _, form := range r.forms {
		text = strings.ReplaceAll(text, form, "[redacted]")
	}
	return text
}

func (r *redactor) problems(problems problem.List) problem.List {
	for i := range problems {
		problems[i].Message = r.text(problems[i].Message)
	}
	return problems
}

func (r *redactor) error(err error) error {
	var problems problem.List
	switch {
	case err == nil || r.text(err.Error()) == err.Error():
		return err
	case errors.As(err, &problems):
		return r.problems(problems)
	}
	return errors.New(r.text(err.Error()))
}
