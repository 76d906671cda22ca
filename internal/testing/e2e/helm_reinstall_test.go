package e2e_test

import "testing"

const siteKeep = "annotations: {helm.sh/resource-policy: keep}"

func TestAReinstallFindsWhatTheUninstallHasKept(t *testing.T) {
	t.Parallel()
	for _, mishap := range []string{"none", "a lost state"} {
		t.Run(mishap, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.chart("note: {type: string}", "note: '${{ config.note }}'",
				`{{ $id := (lookup "v1" "ConfigMap" .Release.Namespace "id").data | default dict }}
{{ $plain := (lookup "v1" "Secret" .Release.Namespace "plain").data | default dict }}
{{ $own := (lookup "v1" "Secret" .Release.Namespace "own").data | default dict }}`,
				`{apiVersion: v1, kind: ConfigMap, metadata: {name: id, `+siteKeep+`}, data: {note: {{ $id.note | default .Values.note }} } }`,
				`{apiVersion: v1, kind: Secret, metadata: {name: plain, `+siteKeep+`}, data: {note: {{ $plain.note | default (b64enc .Values.note) }} } }`,
				`{apiVersion: v1, kind: Secret, metadata: {name: own, `+siteKeep+`}, data: {
  password: {{ $own.password | default (randAlphaNum 16 | b64enc) }} } }`,
				siteClaim,
				`{{ if not (lookup "v1" "PersistentVolumeClaim" .Release.Namespace "data") }}
{apiVersion: v1, kind: ServiceAccount, metadata: {name: format, annotations: {helm.sh/hook: post-install} } }
{{ end }}`)
			s.equal("the hooks of the first install", hooksRun(s.apply("note: first")), "post-install hook")
			s.isUnchanged("note: first")
			password := string(s.secret("own").Data["password"])

			s.uninstall(false)
			if mishap == "a lost state" {
				s.lose("state")
			}
			s.equal("the hooks of the reinstall", hooksRun(s.apply("note: second")), "")
			s.equal("the ConfigMap's note", s.field("configmap/id", "{.data.note}"), "first")
			s.equal("the Secret's note", string(s.secret("plain").Data["note"]), "first")
			s.equal("the password", string(s.secret("own").Data["password"]), password)
			s.isUnchanged("note: second")
		})
	}
}

func TestADerivedSecretKeepsItsResourcePolicy(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.set("mine", "pw", "a-password")
	const password = "password: {secretRef: {name: mine, key: pw}}"
	s.chart("password: {type: secret}, isOn: {type: boolean, default: true}", "password: '${{ config.password }}', isOn: '${{ config.isOn }}'",
		siteConfigMap("other", "a: b"),
		`{{ if .Values.isOn }}`,
		`{apiVersion: v1, kind: Secret, metadata: {name: made, `+siteKeep+`}, stringData: {key: {{ randAlphaNum 16 | quote }} } }`,
		`{apiVersion: v1, kind: Secret, metadata: {name: derived, `+siteKeep+`}, stringData: {url: "db://u:{{ .Values.password }}@host"} }`,
		`{apiVersion: v1, kind: Secret, metadata: {name: unkept}, stringData: {url: "db://u:{{ .Values.password }}@host"} }`,
		`{{ end }}`)
	left := func() []bool { return []bool{s.has("secret/made"), s.has("secret/derived"), s.has("secret/unkept")} }

	s.apply(password)
	s.apply(password + ", isOn: false")
	s.equal("after a prune", left(), []bool{true, true, false})
	s.apply(password)
	s.uninstall(false)
	s.equal("after an uninstall", left(), []bool{true, true, false})
	s.uninstall(true)
	s.equal("after an uninstall with its data", left(), []bool{false, false, false})
}
