package trace_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/testing/sample"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
	"github.com/lanyard-dev/lanyard/internal/tracing/trace"
)

// values are what a chart is given in one render.
type values struct {
	// user and password are the markers of config.user and config.password.
	user, password string
	// random is one text in the first render, and another in all later ones.
	random string
}

// A chart returns the YAML of its objects.
type chart func(values) string

// traceChart renders a chart as package render does, and returns the first object with the findings.
func traceChart(t *testing.T, render chart) (*manifest.Object, []trace.ChartMade, error) {
	t.Helper()
	tables := [2]*marker.Table{marker.NewTable(marker.First), marker.NewTable(marker.Second)}
	var rounds [2]values
	for i, table := range tables {
		rounds[i] = values{
			user:     table.Add("user", recipe.Segment{Field: "config.user", Secret: "db", Key: "user"}),
			password: table.Add("password", recipe.Segment{Field: "config.password", Secret: "db", Key: "pw"}),
			random:   []string{"aB3dE", "zY8xW"}[i],
		}
	}
	first, second := rounds[marker.First], rounds[marker.Second]
	objects := sample.Objects(t, render(first))
	found, err := trace.Trace(trace.Input{
		First:  objects,
		Second: sample.Objects(t, render(second)),
		Tables: tables,
		Again: func(field string) ([]*manifest.Object, error) {
			again := first
			switch field {
			case "config.user":
				again.user = second.user
			case "config.password":
				again.password = second.password
			default:
				again.random = second.random
			}
			return sample.Objects(t, render(again)), nil
		},
		MarkedTexts:     []string{first.user, first.password},
		ChartMadeSecret: "made",
	})
	return objects[0], found.ChartMade, err
}

func describe(leaf any) string {
	switch leaf := leaf.(type) {
	case *trace.Checksum:
		return "a checksum"
	case *trace.Value:
		if leaf.Fault != nil {
			return leaf.Fault.Field + ": " + leaf.Fault.Message
		}
		return sample.Describe(leaf.Segments)
	}
	return fmt.Sprint(leaf)
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func hexDigest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func TestEachDifferenceInATextIsExplained(t *testing.T) {
	const cannotFollow = "config.password: the chart changes the value in a way that Lanyard cannot follow"
	for name, c := range map[string]struct {
		text func(v values) string
		want string
	}{
		"plain text":      {func(values) string { return "plain" }, "plain"},
		"two credentials": {func(v values) string { return v.user + ":" + v.password }, "<db/user>:<db/pw>"},
		"a digest":        {func(v values) string { return hexDigest(v.password) }, "<db/pw|sha256>"},
		"a random text":   {func(v values) string { return v.random }, "<made/s.k>"},
		"random texts in a file": {
			func(v values) string { return "salt = " + v.random + "\nsalt = " + v.random + "\npw = " + v.password },
			"salt = <made/s.k.salt>\nsalt = <made/s.k.salt.2>\npw = <db/pw>",
		},
		"a random text with a credential in base64": {
			func(v values) string { return inBase64(v.random + ":" + v.password) },
			"<(<made/s.k>:<db/pw>)|base64>",
		},
		"a real bcrypt hash": {
			func(v values) string {
				hash, err := bcrypt.GenerateFromPassword([]byte(v.password), bcrypt.MinCost)
				sample.Must(t, err)
				return "app:" + string(hash)
			},
			"app:<db/pw|bcrypt>",
		},
		"uppercase":                  {func(v values) string { return strings.ToUpper(v.password) }, cannotFollow},
		"a part":                     {func(v values) string { return v.password[:8] }, cannotFollow},
		"a digest with a fixed salt": {func(v values) string { return hexDigest("salt" + v.password) }, cannotFollow},
		// Kept as a chart-made value, it would make the marker a valid password.
		"a short digest with a random salt": {func(v values) string { return hexDigest(v.random + v.password)[:8] }, cannotFollow},
		"a digest with a random salt":       {func(v values) string { return hexDigest(v.random + v.password) }, cannotFollow},
	} {
		t.Run(name, func(t *testing.T) {
			secret, _, err := traceChart(t, func(v values) string { return sample.Secret("s", fmt.Sprintf("k: %q", c.text(v))) })
			sample.Must(t, err)
			if got := describe(secret.Data()["k"]); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAChartMadeValueIsNamedAfterItsPlace(t *testing.T) {
	_, chartMade, err := traceChart(t, func(v values) string { return sample.Pod("args: [--seed=" + v.random + "]") })
	sample.Must(t, err)
	sample.Equal(t, chartMade,
		`[{Key: pod.web.spec.containers.app..args.0..--seed, Object: Pod/web, Path: "spec.containers[app].args[0]", Value: aB3dE, Pinned: --seed=zY8xW, Use: 0}]`)
}

func TestAMarkerInASecretsDataNeedsBase64(t *testing.T) {
	secret, _, err := traceChart(t, func(v values) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {k: " + v.password + "}}"
	})
	sample.Must(t, err)
	sample.Equal(t, describe(secret.Data()["k"]), "'config.password: the chart expects this value in base64 already'")
}

func TestAChecksumIsToldByItsPlaceAndShape(t *testing.T) {
	digest := func(v values) string { return hexDigest("config" + v.password) }
	random := func(v values) string { return v.random }
	bare := func(v values) string { return hexDigest(v.password) }
	number := func(v values) string { return fmt.Sprint(v.random[0]) }
	password := func(v values) string { return v.password }
	for _, c := range []struct {
		path       string
		value      func(values) string
		isChecksum bool
	}{
		{"metadata annotations config-hash", digest, true},
		{"metadata annotations token-hash", digest, false},
		{"template metadata annotations anything", digest, true},
		{"spec podAnnotations anything", digest, true},
		{"template metadata annotations checksum/password", bare, true},
		{"template metadata annotations restart-on", bare, true},
		{"template metadata annotations token-hash", bare, false},
		{"metadata annotations token-sha256", bare, false},
		{"metadata annotations checksum", random, true},
		{"metadata annotations config", random, false},
		{"template metadata annotations rollme", random, true},
		{"template metadata annotations rollme", number, true},
		{"template metadata annotations checksum", password, false},
		{"metadata labels config-hash", digest, true},
		{"metadata labels config", digest, false},
		{"spec checksum", digest, false},
	} {
		steps := strings.Fields(c.path)
		o, _, err := traceChart(t, func(v values) string {
			nested := strings.Join(steps, ": {") + ": " + c.value(v) + strings.Repeat("}", len(steps)-1)
			return "{apiVersion: v1, kind: PodTemplate, " + nested + "}"
		})
		sample.Must(t, err)
		if got := describe(manifest.Get[any](o.Content, steps...)); (got == "a checksum") != c.isChecksum {
			t.Errorf("%s: got %s, and a checksum is wanted: %v", c.path, got, c.isChecksum)
		}
	}
}

func TestANameThatEndsInAHashKeepsItsFirstForm(t *testing.T) {
	var names []string
	pod, _, err := traceChart(t, func(v values) string {
		name := "s-" + hexDigest(v.password)[:10]
		names = append(names, name)
		return sample.Pod("", "secretName: "+name) + "\n---\n" + sample.Secret(name, "k: "+v.password)
	})
	sample.Must(t, err)
	sample.Equal(t, manifest.Get[any](pod.Content, "spec", "secretName"), names[0])
}

func TestAShapeThatDependsOnACredentialStopsTheTrace(t *testing.T) {
	// The markers of the two rounds start with different letters.
	choose := func(v values, first, second string) string {
		if v.password < "L" {
			return first
		}
		return second
	}
	for want, render := range map[string]chart{
		"the set of objects depends on a credential's content": func(v values) string {
			return choose(v, sample.Secret("s", ""), sample.ConfigMap("s", ""))
		},
		"config.password: Pod/web at spec.containers[app].args: its shape depends on": func(v values) string {
			return sample.Pod(choose(v, "args: [a]", "args: [a, b]"))
		},
		"config.user: Secret/s at data: a credential, or text with a line break, {{ or $(, is used as a key": func(v values) string {
			return sample.Secret("s", v.user+": a")
		},
	} {
		_, _, err := traceChart(t, render)
		sample.Fails(t, err, want)
	}
}
