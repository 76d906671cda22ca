package render

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/own"
)

// A consumer is a workload, and the keys and the accounts that its pods take only when they start.
type consumer struct {
	object   *manifest.Object
	keys     []names.Consumed
	accounts []names.RunsAs
}

// annotateRestarts tells sync, on each workload, when to restart it. It returns a recipe that lists the custom ones.
func (r *run) annotateRestarts(consumers []consumer, components []Component, recipes []recipe.Recipe) own.Set {
	rules := orderOfRestarts(consumers, components)
	var custom []recipe.Workload
	for _, c := range consumers {
		o := c.object
		if o.Component == "" {
			c.keys = append(c.keys, own.RestartKeys(o)...) // The console lists its token itself.
		}
		var restartOn []names.Consumed
		further := rules[o.Component]
		further.Accounts = slices.Compact(c.accounts)
		further.Recipes = digestsRead(c.keys, recipes)
		for _, key := range eachOnce(c.keys) {
			if key.Hold == "" && isBuiltInWorkload(o) {
				restartOn = append(restartOn, key)
			} else {
				further.Keys = append(further.Keys, key)
			}
		}
		annotate(o, names.RestartOnAnnotation, restartOn)
		if r.options.Reloader {
			continue
		}
		annotate(o, names.RestartRulesAnnotation, further)
		if !isBuiltInWorkload(o) {
			object := recipe.Object{APIVersion: manifest.Get[string](o.Content, "apiVersion"), Kind: o.Kind(), Name: o.Name()}
			custom = append(custom, recipe.Workload{Object: object, Secrets: own.WatchedSecrets(o)})
		}
	}
	if len(custom) == 0 {
		return own.Set{}
	}
	target := recipe.Target{Name: names.Object(r.in.Installation.Name, names.Rotation, "custom/workloads")}
	return own.Set{Recipes: []recipe.Recipe{{Target: target, Workloads: custom}}}
}

// withDigests has each derived Secret say which recipe it comes from. A workload says the same of those that it reads.
// So a pass can tell a workload that has yet to be upgraded, and does not restart its old image with the next version's files.
func withDigests(recipes []recipe.Recipe) []recipe.Recipe {
	recipes = slices.Clone(recipes)
	for i, made := range recipes {
		if len(made.Keys) > 0 {
			recipes[i].Target.Annotations = map[string]string{}
			maps.Copy(recipes[i].Target.Annotations, made.Target.Annotations)
			recipes[i].Target.Annotations[names.RecipeAnnotation] = digestOf(made.Keys)
		}
	}
	return recipes
}

func digestsRead(keys []names.Consumed, recipes []recipe.Recipe) map[string]string {
	digests := map[string]string{}
	for _, made := range recipes {
		digest := made.Target.Annotations[names.RecipeAnnotation]
		if digest != "" && slices.ContainsFunc(keys, func(key names.Consumed) bool { return key.Secret == made.Target.Name }) {
			digests[made.Target.Name] = digest
		}
	}
	return digests
}

// orderOfRestarts returns the rules that a component's workloads share. It passes over the components that restart nothing.
func orderOfRestarts(consumers []consumer, components []Component) map[string]names.RestartRules {
	restarts := map[string]bool{}
	for _, c := range consumers {
		restarts[c.object.Component] = true
	}
	ancestors := map[string][]string{}
	rules := map[string]names.RestartRules{}
	for _, c := range components {
		for _, name := range c.DependsOn {
			ancestors[c.Name] = slices.Concat(ancestors[c.Name], ancestors[name], []string{name})
		}
		ancestors[c.Name] = slices.Compact(slices.Sorted(slices.Values(ancestors[c.Name])))
		if !restarts[c.Name] {
			continue
		}
		var rule names.RestartRules
		if c.Timeout > 0 {
			rule.Timeout = c.Timeout.String()
		}
		for _, name := range ancestors[c.Name] {
			if restarts[name] {
				rule.After = append(rule.After, name)
				awaited := rules[name]
				awaited.Component = name
				rules[name] = awaited
			}
		}
		rules[c.Name] = rule
	}
	return rules
}

// eachOnce sorts the keys. Of two ways to read one, that which restarts the workload counts.
func eachOnce(keys []names.Consumed) []names.Consumed {
	order := func(a, b names.Consumed) int {
		return cmp.Or(cmp.Compare(a.Secret, b.Secret), cmp.Compare(a.Key, b.Key))
	}
	slices.SortFunc(keys, func(a, b names.Consumed) int { return cmp.Or(order(a, b), cmp.Compare(a.Hold, b.Hold)) })
	return slices.CompactFunc(keys, func(a, b names.Consumed) bool { return order(a, b) == 0 })
}

// annotate leaves out a value that says nothing.
func annotate(o *manifest.Object, annotation string, value any) {
	text, _ := json.Marshal(value) // Strings and lists of them always marshal.
	if string(text) != "null" && string(text) != "{}" {
		manifest.Ensure(o.Content, "metadata", "annotations")[annotation] = string(text)
	}
}
