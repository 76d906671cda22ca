package model

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// check returns the first promise that the step has broken. Each check returns what is wrong, or nothing.
func (c change) check() *breach {
	promises := []struct {
		text  string
		check func() string
	}{
		{"nothing foreign is changed", c.changedForeignObject},
		{"no kept data goes", c.deletedData},
		{"no old value comes back, and none is replaced unasked", c.replacedValue},
		{"no credential is printed", c.printedCredential},
		{"the server has a value before any consumer gets it", c.outranServer},
		{"new pods can start", c.brokePods},
		{"a reported success is true", c.reportedFalseSuccess},
		{"a command stops only for a reason", c.stoppedWithoutReason},
	}
	for _, promise := range promises {
		if detail := promise.check(); detail != "" {
			return &breach{promise: promise.text, detail: detail + "\nthe command said: " + c.result.printed}
		}
	}
	return nil
}

func (c change) changedForeignObject() string {
	if !c.isCommand() {
		return ""
	}
	if c.step.kind == statusStep && c.result.writes > 0 {
		return "it wrote"
	}
	for k, before := range c.before {
		after := c.after[k]
		isOwn := c.actor() != nil && c.world.makers[k] == c.actor()
		switch {
		case after == nil && (!isOwn || k == c.site.key("secrets", c.site.guestSecret)):
			return k.String() + " was deleted"
		case !isOwn && after.GetResourceVersion() != before.GetResourceVersion():
			return k.String() + " was changed"
		}
	}
	for k := range c.after {
		if c.before[k] == nil && k.namespace != "" && k.namespace != c.site.namespace {
			return k.String() + " was created"
		}
	}
	return ""
}

func (c change) deletedData() string {
	if !c.isCommand() || c.step.kind == uninstallStep && c.step.variant {
		return ""
	}
	for k, before := range c.before {
		role := names.Role(before.GetLabels()[names.RoleLabel])
		holdsData := k.resource == "persistentvolumeclaims" || role == names.Generated || role == names.ChartMade
		if holdsData && (c.after[k] == nil || c.after[k].GetUID() != before.GetUID()) {
			return k.String() + " was deleted"
		}
	}
	return ""
}

// replacedValue also adds to each variable's list of values.
func (c change) replacedValue() string {
	s := c.site
	gets := c.after.newPodGets(s)
	hasData := c.after[s.key("persistentvolumeclaims", "data")] != nil
	if !hasData && (s.isDeletingData || s.hasLostValues) {
		// Nothing depends on the values, and a new install may begin with the file's.
		clear(s.values)
	}
	for _, variable := range slices.Sorted(maps.Keys(gets)) {
		value, earlier := gets[variable], s.values[variable]
		switch {
		case value == "" || len(earlier) > 0 && value == earlier[len(earlier)-1]:
			continue
		case slices.Contains(earlier, value):
			return fmt.Sprintf("%s is %s again, after %q", variable, value, earlier)
		case len(earlier) > 0 && (variable == "MADE" || variable == "KEY" && !s.mayRotate):
			return fmt.Sprintf("%s has a new value, while the volume has data of the old one", variable)
		}
		s.values[variable] = append(earlier, value)
		s.mayRotate = s.mayRotate && variable != "KEY"
	}
	return ""
}

func (c change) printedCredential() string {
	text := c.result.printed
	for k, object := range c.after {
		if k.resource != "secrets" {
			text += fmt.Sprint(object.Object)
		}
	}
	for canary := range c.world.canaries {
		if strings.Contains(text, canary) || strings.Contains(text, base64.RawStdEncoding.EncodeToString([]byte(canary))) {
			return canary + " is shown"
		}
	}
	return ""
}

func (c change) brokePods() string {
	before := c.before.newPodGets(c.site)
	for variable, value := range c.after.newPodGets(c.site) {
		wasMissing := before[variable] == "" && len(before) > 0
		if value == "" && c.isCommand() && !wasMissing {
			return "the key that " + variable + " is read from is missing"
		}
	}
	return ""
}

func (c change) reportedFalseSuccess() string {
	if c.result.err != nil {
		return ""
	}
	switch c.step.kind {
	case applyStep:
		c.site.isDeletingData = false
		return cmp.Or(c.differsFromRelease(), c.hasWrongToken(), c.hasStalePods())
	case rollbackStep:
		return cmp.Or(c.differsFromRelease(), c.hasStalePods())
	case rotateStep:
		// A rotate that was killed may have stored its value. The next one then finishes that rotation, and draws no other.
		record := c.site.key("secrets", names.RotationName(c.world.name, "key"))
		key := c.before.newPodGets(c.site)["KEY"]
		isStored := c.before.valueOf(record, recipe.Next.Key("value")) == key && c.before.valueOf(record, recipe.Previous.Key("value")) != key
		if key != "" && !isStored && key == c.after.newPodGets(c.site)["KEY"] {
			return "KEY has not changed"
		}
		return c.hasStalePods()
	case syncStep:
		return c.hasStalePods()
	case uninstallStep:
		return c.leftObject()
	}
	return ""
}

func (c change) differsFromRelease() string {
	r := c.result.release
	want := []string{fmt.Sprint("version-", r.version), fmt.Sprint("VERSION_", r.version), "data", "web"}
	if r.hasClusterRole {
		want = append(want, c.world.name)
	}
	var got []string
	for k := range c.after {
		isOwn := c.world.makers[k] == c.site || c.before[k] == nil
		if isOwn && k.resource != "secrets" && k.resource != "cronjobs" && k.name != "hook" {
			got = append(got, k.name)
		}
	}
	for _, variable := range c.after.variables(c.site) {
		isExcused := c.site.mayKeepOldFields && !slices.Contains(want, variable.Name)
		if variable.ValueFrom == nil && !isExcused {
			got = append(got, variable.Name)
		}
	}
	slices.Sort(want)
	slices.Sort(got)
	if !slices.Equal(got, want) {
		return fmt.Sprintf("the cluster has %v, and the release has %v", got, want)
	}
	return ""
}

// hasWrongToken accepts someone else's value in an inline field's Secret only if the apply has said that it keeps that.
func (c change) hasWrongToken() string {
	s := c.site
	got, want := c.after.newPodGets(s)["TOKEN"], s.inlineToken
	if s.referencedSecret != "" {
		want = c.after.valueOf(s.key("secrets", s.referencedSecret), "token")
	} else if strings.Contains(c.result.printed, "their value is kept") {
		source := c.after.tokenSource(s)
		want = c.before.valueOf(s.key("secrets", source.Name), source.Key)
	}
	if got != want {
		return fmt.Sprintf("TOKEN is %s, and should be %s", got, want)
	}
	return ""
}

// hasStalePods leaves alone a sync in the middle of an upgrade, where the recipes are of another version than the Deployment.
func (c change) hasStalePods() string {
	gets := c.after.newPodGets(c.site)
	if wrong := c.differsFromServer(); wrong != "" || len(gets) == 0 {
		return wrong
	}
	isWhole := c.step.kind == applyStep || c.step.kind == rollbackStep
	if want := fmt.Sprintf("db://%s:%s@host", gets["TOKEN"], gets["KEY"]); gets["URL"] != want && (isWhole || c.site.isWhole) {
		return fmt.Sprintf("URL is %s, and should be %s", gets["URL"], want)
	}
	if !maps.Equal(gets, c.site.running) && !c.site.hasLostValues && (isWhole || c.site.isWhole) {
		return fmt.Sprintf("the pods run with %v, and were not restarted for %v", c.site.running, gets)
	}
	return ""
}

func (c change) leftObject() string {
	for k, object := range c.after {
		role := names.Role(object.GetLabels()[names.RoleLabel])
		isData := k.resource == "persistentvolumeclaims" || slices.Contains([]names.Role{names.Generated, names.ChartMade, names.State}, role)
		// Any other Secret may have been kept for a key that someone else wrote.
		mayStay := isData && !c.step.variant || !isData && k.resource == "secrets" && role != names.Recipe
		if c.world.makers[k] == c.site && !mayStay {
			return k.String() + " is still there"
		}
	}
	return ""
}

// stoppedWithoutReason sees that no mishap leaves an installation that cannot be applied or removed.
func (c change) stoppedWithoutReason() string {
	if c.result.err == nil || c.result.wasStruck {
		return ""
	}
	role := c.world.clusterRole()
	isRoleTaken := c.step.release.hasClusterRole && c.before[role] != nil && c.world.makers[role] != c.site
	hasState := slices.ContainsFunc(c.world.secretsWithRole(c.site, names.State), func(k key) bool { return c.before[k] != nil })
	asksWhichValue := c.site.hasLostState && strings.Contains(c.result.err.Error(), "is left from an earlier install")
	switch {
	case c.step.kind == applyStep && !isRoleTaken && !c.site.hasLostValues && !asksWhichValue,
		c.step.kind == uninstallStep && hasState,
		c.step.kind == syncStep && c.site.isWhole && !c.site.hasLostValues,
		c.step.kind == guestStep:
		return c.result.err.Error()
	}
	return ""
}
