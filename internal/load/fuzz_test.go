package load_test

import (
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/load"
)

// A Stack whose installations extend a base, with an assignment of --set, is loaded in order or refused, and no refusal shows a password.
func FuzzStack(f *testing.F) {
	const canary = "a password in a base"
	f.Add("{extends: base.yaml, namespace: b, dependsOn: [shop], name: two, config: {labels: {a: null}}}", "config: {pw: {generate: {}}}", "db.port=5")
	f.Add("{extends: [root.yaml, base.yaml], name: two, namespace: b, config: {sso: [{id: a}]}}", "config: {old: {size: 1}}", "sso[a].url=x")
	f.Add("{extends: base.yaml, name: two, namespace: b, components: {web: {valuesFiles: [base.yaml]}}}", "x-a: &a [b]\nconfig: {hosts: *a}", "labels.k=v")
	f.Fuzz(func(t *testing.T, entry, base, assignment string) {
		// An address would lead to a registry, and an escape could spell one.
		if all := entry + base + assignment; strings.Contains(all, ":/") || strings.ContainsAny(all, `\!`) {
			return
		}
		files{
			"root.yaml": head + "name: shop\napplication: ./app\nconfig: {db: {password: " + canary + "}}",
			"base.yaml": head + "extends: root.yaml\n" + base,
		}.write(t)
		stack := "apiVersion: lanyard.dev/v1\nkind: Stack\ninstallations:\n- {extends: root.yaml, namespace: a}\n- " + entry
		members, err := load.Stack("stack.yaml", []byte(stack), []string{assignment}, nil)
		if err != nil && (err.Error() == "" || strings.Contains(err.Error(), canary)) {
			t.Errorf("the error is empty, or shows the password: %v", err)
		}
		for i, member := range members {
			for _, earlier := range member.After {
				if earlier >= i {
					t.Errorf("installation %d comes before %d, which it depends on", i, earlier)
				}
			}
		}
	})
}
