package e2e_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"filippo.io/age"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/render"
)

const everySource = "inline: first, referenced: {secretRef: {name: outside, key: pw}}, generated: {generate: {}}"

// withEverySource installs a chart whose Deployment reads a generated, a chart-made, an inline and a referenced value, and a URL.
func (s *site) withEverySource() *site {
	s.set("outside", "pw", "theirs")
	s.chart("colour: {type: string, default: red}, inline: {type: secret}, referenced: {type: secret}, generated: {type: secret}",
		`colour: "${{ config.colour }}", inline: "${{ config.inline }}", referenced: "${{ config.referenced }}", generated: "${{ config.generated }}"`,
		`{apiVersion: v1, kind: Secret, metadata: {name: chart}, stringData: {made: "{{ randAlphaNum 20 }}", url: "db://u:{{ .Values.generated }}@h"} }`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, annotations: {helm.sh/hook: pre-install} } }`,
		siteDeployment("web", `env: [{name: COLOUR, value: "{{ .Values.colour }}"}, {name: INLINE, value: "{{ .Values.inline }}"},
			{name: REFERENCED, value: "{{ .Values.referenced }}"}, {name: GENERATED, value: "{{ .Values.generated }}"},
			{name: MADE, valueFrom: {secretKeyRef: {name: chart, key: made} } }, {name: URL, valueFrom: {secretKeyRef: {name: chart, key: url} } }]`))
	s.apply(everySource)
	return s
}

func (s *site) everyValue() (values []string) {
	s.t.Helper()
	for _, variable := range []string{"INLINE", "REFERENCED", "GENERATED", "MADE", "URL"} {
		values = append(values, s.sees("web", variable))
	}
	return values
}

// loseEverything leaves the referenced Secret, as if its owner had restored that.
func (s *site) loseEverything() {
	s.t.Helper()
	s.kubectl("delete", "secrets,configmaps,deployments,leases", "-l", names.InstallationLabel)
}

// A saved is a backup, with the key that opens it.
type saved struct {
	*lanyard.BackupSummary
	file     []byte
	identity *age.X25519Identity
}

func (s *site) backUp() saved {
	s.t.Helper()
	identity, err := age.GenerateX25519Identity()
	s.must(err)
	var file bytes.Buffer
	summary, err := s.Backup(s.t.Context(), s.target(), &file, lanyard.BackupOptions{Recipients: []string{identity.Recipient().String()}})
	s.must(err)
	return saved{BackupSummary: summary, file: file.Bytes(), identity: identity}
}

func (b saved) options(replace ...string) lanyard.RestoreOptions {
	return lanyard.RestoreOptions{Identity: config.NewSensitive(b.identity.String()), Replace: replace}
}

func (s *site) tryRestore(b saved, replace ...string) (*lanyard.Restored, error) {
	return s.Restore(s.t.Context(), s.target(), bytes.NewReader(b.file), b.options(replace...))
}

func (s *site) restore(b saved, replace ...string) *lanyard.Restored {
	s.t.Helper()
	restored, err := s.tryRestore(b, replace...)
	s.must(err)
	return restored
}

// edited returns the backup with a part of its decrypted text replaced.
func (s *site) edited(b saved, old, replacement string) saved {
	s.t.Helper()
	decrypted, err := age.Decrypt(bytes.NewReader(b.file), b.identity)
	s.must(err)
	text, err := io.ReadAll(decrypted)
	s.must(err)
	s.equal("the backup has "+old, bytes.Contains(text, []byte(old)), true)
	encrypted, err := age.EncryptReader(strings.NewReader(strings.Replace(string(text), old, replacement, 1)), b.identity.Recipient())
	s.must(err)
	b.file, err = io.ReadAll(encrypted)
	s.must(err)
	return b
}

func generatedSecret() string { return names.Object("shop", names.Generated, "generated") }
func inlineSecret() string    { return names.Object("shop", names.Inline, "inline") }

func TestARestoreAndAnApplyBringBackTheSameValues(t *testing.T) {
	t.Parallel()
	s := newSite(t).withEverySource()
	s.apply(everySource + ", colour: blue")
	s.kubectlApply(siteClaim)
	s.set(inlineSecret(), "value", "rotated")
	s.set("chart", "made", "edited-and-not-synced")
	values := s.everyValue()
	b := s.backUp()
	s.equal("the warnings", len(b.Warnings), 0)
	s.mentions("what is not held", b.NotHeld, "Secret/outside config.referenced refers to it", "PersistentVolumeClaim/data")

	s.loseEverything()
	elsewhere := *s
	elsewhere.namespace += "-copy"
	for _, target := range []*site{s, &elsewhere} {
		restored := target.restore(b)
		if target == s {
			target.equal("the warnings", len(restored.Warnings), 0)
		} else {
			target.mentions("the warnings", restored.Warnings, "the backup is of namespace "+s.namespace+", so "+elsewhere.namespace)
		}
		target.equal("what is not held", restored.Backup.NotHeld, b.NotHeld)
		target.equal("a second restore", len(target.restore(b).Changes), 0)
		target.set("outside", "pw", "theirs")

		outcome := target.apply(everySource + ", colour: blue")
		target.equal("the values", target.everyValue(), values)
		target.equal("the revision", outcome.Revision, 3)
		target.mentions("the warnings", outcome.Warnings, "rotator (restored) has changed key")
		target.equal("the install hook has run", target.has("configmap/hook"), true)

		target.rollBack(1)
		target.equal("the colour", target.deployment("web").Spec.Template.Spec.Containers[0].Env[0].Value, "red")
		target.equal("the values after a rollback", target.everyValue(), values)
		target.apply(strings.Replace(everySource, "first", "second", 1))
		target.equal("a new inline value", target.sees("web", "INLINE"), "second")
	}
}

func TestARestoreNeverPutsAnOlderValueOverANewerOne(t *testing.T) {
	t.Parallel()
	s := newSite(t).withEverySource()
	b := s.backUp()
	s.must(s.tryRotate("generated"))
	s.apply(strings.Replace(everySource, "first", "second", 1))
	values, versions := s.everyValue(), s.resourceVersions()

	restored := s.restore(b)
	s.equal("what is kept", restored.Kept, []string{inlineSecret(), generatedSecret()})
	s.mentions("the warnings", restored.Warnings, "history is kept, as the backup lacks its revision 2")
	s.equal("the objects", s.resourceVersions(), versions)
	for _, value := range values[1:] {
		s.equal("the report has a value", strings.Contains(fmt.Sprint(restored), value), false)
	}

	s.lose("generated,inline")
	restored = s.restore(b)
	s.equal("what is withheld", restored.Withheld, []string{generatedSecret(), inlineSecret()})
	s.mentions("the warnings", restored.Warnings, "key url of Secret/chart shows", "the installation's state shows")

	s.kubectl("delete", "secrets", "-l", names.InstallationLabel)
	restored = s.restore(b)
	s.equal("what is withheld with only the workload left", restored.Withheld, []string{generatedSecret(), inlineSecret()})
	s.mentions("the warnings", restored.Warnings, "the stamp of Deployment/web shows")
	_, err := s.tryApply(everySource)
	s.mentions("the apply", err, "was generated before")
}

func TestARestoreKeepsAHistoryThatHasGoneAnotherWay(t *testing.T) {
	t.Parallel()
	s := newSite(t).withEverySource()
	monday := s.backUp()
	s.apply(everySource + ", colour: blue")
	s.apply(everySource + ", colour: green")
	tuesday := s.backUp()
	s.loseEverything()
	s.restore(monday)
	s.apply(everySource + ", colour: newest")
	s.mentions("the warnings", s.restore(tuesday).Warnings, "the backup lacks its revision 2")
	s.equal("the revision", s.status().Revision.Number, 2)
}

func TestALostValueThatIsStillInUseIsRestoredInPlace(t *testing.T) {
	t.Parallel()
	s := newSite(t).withEverySource()
	b, values := s.backUp(), s.everyValue()
	s.set("outside", "pw", "theirs, rotated")
	s.sync()
	values[1] = "theirs, rotated"
	s.lose("generated,chart-made,inline,ledger,history")
	s.kubectl("patch", "secret", names.Object("shop", names.State, ""), "-p", `{"stringData": {"state.json.gz": "damaged"}}`)
	s.mentions("a backup of what is left", s.backUp().Warnings, "state is damaged")

	s.equal("the warnings", len(s.restore(b).Warnings), 0)
	s.equal("a new revision", s.apply(everySource).NewRevision, false)
	s.equal("the values", s.everyValue(), values)
}

func TestValuesThatAnApplyDrewBeforeTheRestoreCanBeReplaced(t *testing.T) {
	t.Parallel()
	s := newSite(t).withEverySource()
	b, values := s.backUp(), s.everyValue()
	s.loseEverything()
	s.apply(everySource)
	fresh := s.everyValue()

	restored := s.restore(b)
	s.equal("the values", s.everyValue(), fresh)
	s.equal("what is kept", len(restored.Kept), 2)
	s.mentions("the warnings", restored.Warnings, "--replace "+strings.Join(restored.Kept, ","), "another history")

	s.restore(b, append(restored.Kept, names.Object("shop", names.State, ""))...)
	s.apply(everySource)
	s.equal("the values after the remedy", s.everyValue(), values)
	s.equal("the Deployment is restarted", s.rotation("web") != "", true)
}

func TestABackupHoldsAPendingValueAndTheRotationRecordGuardsALaterOne(t *testing.T) {
	t.Parallel()
	const settings = "password: {generate: {}}"
	s := newSite(t)
	v := s.withServer(settings)
	first, _ := v.state()
	v.setDown(true)
	s.mentions("the rotation", s.tryRotate("password"), "has failed")
	pending := string(s.secret(passwordJob()).Data["next.value"])
	b := s.backUp()

	s.loseEverything()
	s.kubectl("delete", "jobs,cronjobs", "--all")
	s.restore(b)
	v.setDown(false)
	s.apply(settings)
	password, _ := v.state()
	s.equal("the server has the pending value", password == pending && pending != first, true)
	s.equal("the variable", s.sees("web", "PASSWORD"), pending)

	s.must(s.tryRotate("password"))
	s.lose("generated")
	s.mentions("the warnings", s.restore(b).Warnings, "is not restored, as Secret/"+passwordJob()+" shows")
}

func TestAnOldRotationRecordIsNotRestoredBesideANewerReferencedValue(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.withServer(siteReference)
	b := s.backUp()
	s.set("outside", "pw", "second")
	s.sync()
	s.lose("rotation")
	s.equal("what is withheld", s.restore(b).Withheld, []string{passwordJob()})
}

func TestAKilledRestoreStopsAnApplyAndIsFinishedByTheNext(t *testing.T) {
	t.Parallel()
	s := newSite(t).withEverySource()
	s.set(inlineSecret(), "value", "rotated")
	b, values := s.backUp(), s.everyValue()
	for writes := int32(1); ; writes++ {
		target := s.sibling()
		target.set("outside", "pw", "theirs")
		dying, ctx, _ := target.dyingAfter(writes)
		if _, err := dying.Restore(ctx, target.target(), bytes.NewReader(b.file), b.options()); err == nil {
			s.equal("the restore was killed at each of several writes", writes > 8, true)
			return
		}
		// The Lease of a killed command would expire after 15 seconds.
		s.must(s.Client.CoordinationV1().Leases(target.namespace).Delete(t.Context(), names.LockName("shop"), metav1.DeleteOptions{}))
		if _, err := target.tryApply(everySource); err != nil {
			target.mentions("the apply", err, "has not finished", "run `lanyard restore` again")
		}
		target.equal("the warnings, of which one is of the other namespace", len(target.restore(b).Warnings), 1)
		target.apply(everySource)
		target.equal(fmt.Sprintf("the values after a kill at write %d", writes), target.everyValue(), values)
	}
}

func TestABadBackupChangesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t).withEverySource()
	b := s.backUp()
	withFile := func(file []byte) saved { return saved{file: file, identity: b.identity} }
	flipped := bytes.Clone(b.file)
	flipped[len(flipped)-100] ^= 1
	otherKey, err := age.GenerateX25519Identity()
	s.must(err)
	name := `"name":"` + generatedSecret() + `"`

	target, writes := s.sibling().logged()
	for _, test := range []struct {
		backup saved
		want   string
	}{
		{saved{file: b.file, identity: otherKey}, "not encrypted for this identity"},
		{withFile(nil), "not a file that age has encrypted"},
		{withFile(b.file[:40]), "cut short"},
		{withFile(b.file[:len(b.file)-1]), "cut short"},
		{withFile(flipped), "damaged"},
		{s.edited(b, `"version":1`, `"version":2`), "a backup of version 2"},
		{s.edited(b, "lanyard.dev/backup", "something else"), "not a backup of Lanyard's"},
		{s.edited(b, name, `"name":"outside"`), "not one of the installation's own"},
		{s.edited(b, name, `"name":"`+names.Object("other", names.Generated, "x")+`"`), "not one of the installation's own"},
		{s.edited(b, `"role":"generated"`, `"role":"recipe"`), "not one of the installation's own"},
		{s.edited(b, `"type":"Opaque"`, `"type":"kubernetes.io/service-account-token"`), "a type that Lanyard does not write"},
		{s.edited(b, `"annotations":{`, `"annotations":{"example.com/copy-to":"all",`), "which Lanyard does not write"},
	} {
		_, err := target.tryRestore(test.backup)
		s.mentions("the error", err, test.want, "nothing was changed")
	}
	_, err = target.tryRestore(b, "outside")
	s.mentions("an unknown Secret to replace", err, `has no Secret "outside"`)
	s.equal("the writes", writes(), []string{})

	target.set(generatedSecret(), "value", "someone else's")
	versions := target.resourceVersions()
	_, err = target.tryRestore(b, generatedSecret())
	s.mentions("a name that is taken", err, "is not this installation's")
	s.equal("the objects", target.resourceVersions(), versions)
}

func TestAnInstallationThatKubectlAppliedIsListedSavedAndRestored(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.app("generated: {type: secret}", siteDeployment("web", siteEnv("GENERATED", "${{ config.generated }}")))
	manifests := s.rendered(render.Options{}, "generated: {generate: {}}", "console: {enabled: true, image: lab.test/lanyard:1}")
	s.kubectlApply(manifests)
	s.sync()
	s.equal("the list", s.listed(), "shop  0 unrecorded")
	value, b := s.sees("web", "GENERATED"), s.backUp()
	s.equal("the warnings", len(b.Warnings), 0)

	s.loseEverything()
	s.restore(b)
	s.kubectlApply(manifests)
	s.sync()
	s.equal("the value", s.sees("web", "GENERATED"), value)
}

// The file is what the first release that had backups wrote. Never write it again.
func TestAStoredBackupIsRestored(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	file, err := os.ReadFile("../../../testdata/formats/backup-v1/shop.age")
	s.must(err)
	_, err = s.Restore(t.Context(), s.target(), bytes.NewReader(file), lanyard.RestoreOptions{Passphrase: config.NewSensitive("made-up passphrase")})
	s.must(err)
	s.set("outside", "pw", "theirs")
	s.rollBack(1)
	s.equal("the values", s.everyValue(),
		"[rotated theirs esxUozoyzzEcggbZVNQE0oug2IJYXQbD PvE8G6ry4ddeRilJhFNR db://u:esxUozoyzzEcggbZVNQE0oug2IJYXQbD@h]")
	s.equal("the inline value's writer", apply.WriterOfKey(s.secret(inlineSecret()), "value"), "rotator (restored)")
}
