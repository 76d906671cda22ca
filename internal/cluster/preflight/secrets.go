package preflight

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/render"
)

// checkSecrets sees that each Secret that is read exists, with the keys that are read, and that credentials' values suit their fields.
func checkSecrets(ctx context.Context, s Subject) (found problem.Findings, _ error) {
	needs := s.Desired.Needs
	provided := s.Desired.Provided()
	for _, c := range s.Desired.Result.Credentials {
		if c.Secret == "" {
			continue
		}
		secret, err := s.Secrets.Get(ctx, c.Secret)
		switch {
		case err != nil:
			found.Problems.Add(c.Position, c.Field, err.Error(), "Lanyard reads it to check it, and to tell when it changes")
		case secret != nil:
			found.Add(checkCredential(c, secret, needs.Keys[c.Secret], needs.Pulled[c.Secret]))
		case !provided[c.Secret] && needs.Keys[c.Secret] != nil:
			found.Problems.Append(missingSecret(ctx, s.Clients, s.Desired.Namespace, c))
		}
		provided[c.Secret] = true
	}
	for _, name := range manifest.SortedKeys(needs.Keys) {
		if !provided[name] {
			found.Add(checkOtherSecret(ctx, s, name))
		}
	}
	return found, ctx.Err()
}

// checkCredential passes over the sources whose Secrets Lanyard or a controller makes.
func checkCredential(c render.Credential, secret *corev1.Secret, needed map[string]apply.ID, pulled bool) problem.Findings {
	if c.Source != config.SourceSecretRef && !c.Source.IsInline() {
		return problem.Findings{}
	}
	if missing := missingKeys(c, secret, needed); len(missing) > 0 {
		return problem.Findings{Problems: missing}
	}
	if len(c.Uses) == 0 {
		return problem.Findings{}
	}
	return checkValues(c, secret, pulled)
}

func missingSecret(ctx context.Context, clients *kube.Clients, namespace string, c render.Credential) problem.Problem {
	if c.Source.IsInline() {
		return problem.Problem{
			Position: c.Position,
			Field:    c.Field,
			Message:  fmt.Sprintf("its value is gone with the Secret %q, and history holds no values", c.Secret),
			Remedy:   "apply an Installation that sets the field",
		}
	}
	remedy := "create it, or correct secretRef.name"
	secrets := clients.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(namespace)
	if all, err := secrets.List(ctx, metav1.ListOptions{Limit: 500}); err == nil {
		var existing []string
		for _, secret := range all.Items {
			existing = append(existing, secret.Name)
		}
		if closest := problem.Closest(c.Secret, existing); closest != "" {
			remedy = fmt.Sprintf("did you mean %q? Otherwise, create it", closest)
		}
	}
	return problem.Problem{
		Position: c.Position,
		Field:    c.Field,
		Message:  fmt.Sprintf("Secret %q does not exist in namespace %s", c.Secret, namespace),
		Remedy:   remedy,
	}
}

func missingKeys(c render.Credential, secret *corev1.Secret, needed map[string]apply.ID) (problems problem.List) {
	_, wholeIsNeeded := needed[desired.WholeSecret]
	// The kubelet also takes a pull Secret of the older type, which has another key.
	wholeIsNeeded = wholeIsNeeded && secret.Type != corev1.SecretTypeDockercfg
	for _, part := range manifest.SortedKeys(c.Keys) {
		key := c.Keys[part]
		_, isNeeded := needed[key]
		if _, has := secret.Data[key]; has || !isNeeded && !wholeIsNeeded {
			continue
		}
		setting := "secretRef.key"
		if part != "" {
			setting = "secretRef.keys." + part
		}
		problems.Add(c.Position, c.Field, fmt.Sprintf("Secret %q has no key %q", c.Secret, key),
			fmt.Sprintf("it has: %s\nset %s to one of these", listKeys(secret), setting))
	}
	return problems
}

func listKeys(secret *corev1.Secret) string {
	return cmp.Or(strings.Join(manifest.SortedKeys(secret.Data), ", "), "no keys")
}

// checkOtherSecret only warns of a Secret that the Installation does not name: a hook or an operator may be about to write it.
func checkOtherSecret(ctx context.Context, s Subject, name string) (found problem.Findings) {
	list := &found.Warnings
	var (
		at    problem.Position
		field string
	)
	if installation := s.Desired.Input.Installation; name == installation.Images.PullSecret {
		list = &found.Problems
		at = installation.At("images", "pullSecret")
		field = "images.pullSecret"
	}
	needed := s.Desired.Needs.Keys[name]
	secret, err := s.Secrets.Get(ctx, name)
	for _, key := range manifest.SortedKeys(needed) {
		switch {
		case err != nil:
			list.Add(at, field, err.Error(), "")
		case secret == nil:
			list.Add(at, field, fmt.Sprintf("%s needs the Secret %q, which does not exist", needed[key], name), "create it, unless the application does")
		case key != desired.WholeSecret && secret.Data[key] == nil:
			list.Add(at, field, fmt.Sprintf("%s needs the key %q of Secret %q", needed[key], key, name), "it has: "+listKeys(secret))
		}
	}
	return found
}
