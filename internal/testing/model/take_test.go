package model

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// take carries out a step, checks the promises, and brings the model up to date.
func (w *world) take(st step) (result, *breach) {
	if w.sites[st.at] == nil {
		if st.kind != applyStep || st.at == copied {
			return result{wasLeftOut: true}, nil
		}
		w.sites[st.at] = w.newSite()
	}
	s := w.sites[st.at]
	w.changeToken(s, st.token)

	c := change{world: w, site: s, step: st, before: w.objects}
	c.result = w.act(s, st)
	if c.result.wasLeftOut {
		return c.result, nil
	}
	w.objects = w.look()
	c.after = w.objects
	if st.kind == applyStep || st.kind == rollbackStep {
		if latest := w.noteRevision(s, st); st.kind == rollbackStep {
			c.result.release = latest
		}
	}
	s.mayKeepOldFields = s.mayKeepOldFields || strings.Contains(c.result.printed, "only an earlier version set stays")
	c.noteValuesAndPods()
	c.noteServer()
	if broken := c.check(); broken != nil {
		return c.result, broken
	}
	c.noteMakers()
	if c.result.writes > 0 && (st.kind == applyStep || st.kind == rollbackStep || st.kind == uninstallStep) {
		s.isWhole = st.kind != uninstallStep && c.result.err == nil
	}
	for _, each := range w.sites {
		w.saveState(each)
	}
	// An apply only warns of a generated value whose Job fails, and the next one runs that Job again.
	leavesRotation := st.fault == jobFails && c.result.wasStruck
	if st.kind == applyStep && st.variant && c.result.err == nil && !leavesRotation {
		return c.result, w.applyAgain(s, st)
	}
	return c.result, nil
}

func (w *world) act(s *site, st step) result {
	switch st.kind {
	case applyStep:
		return w.apply(s, st)
	case rollbackStep:
		return w.rollback(s, st)
	case rotateStep:
		s.mayRotate = true
		return w.sync(s, st, "key")
	case syncStep:
		return w.sync(s, st, "")
	case statusStep:
		return w.statusAndDiff(s, st)
	case uninstallStep:
		s.isDeletingData = s.isDeletingData || st.variant
		s.hasLostState = s.hasLostState || st.variant
		return w.uninstall(s, st)
	case guestStep:
		return w.installGuest(s, st)
	case outsideRotationStep:
		return w.rotateFromOutside(s)
	case loseStateStep:
		return w.lose(s, names.State)
	case loseHistoryStep:
		return w.lose(s, names.History)
	case loseEverythingStep:
		s.hasLostValues = true
		return w.lose(s, names.State, names.History, names.Ledger, names.Generated, names.ChartMade)
	case outdateStateStep:
		return w.outdateState(s, st.variant)
	case restoreStep:
		return w.restore(s, st.variant)
	case copyStep:
		return w.restoreAsCopy(s, st.variant)
	}
	w.t.Fatalf("no such step: %s", st)
	return result{}
}

func (w *world) applyAgain(s *site, st step) *breach {
	st.fault = noFault
	again := w.apply(s, st)
	if again.err == nil && again.writes == 0 {
		return nil
	}
	return &breach{promise: "an unchanged apply writes nothing", detail: fmt.Sprintf("%d writes: %s", again.writes, again.printed)}
}

// A change is one step at one site, with the objects before and after it.
type change struct {
	world         *world
	site          *site
	step          step
	result        result
	before, after snapshot
}

func (c change) isCommand() bool {
	return slices.Contains([]kind{applyStep, rollbackStep, rotateStep, syncStep, statusStep, uninstallStep, guestStep}, c.step.kind)
}

// actor is the site whose command the step is. It is nil for a guest's.
func (c change) actor() *site {
	if c.step.kind == guestStep {
		return nil
	}
	return c.site
}

func (c change) noteMakers() {
	for k := range c.after {
		if c.before[k] == nil && c.isCommand() {
			c.world.makers[k] = c.actor()
		}
	}
}

// noteValuesAndPods starts new pods where the Deployment is new, or has another pod template.
func (c change) noteValuesAndPods() {
	for _, s := range c.world.sites {
		gets := c.after.newPodGets(s)
		for _, value := range gets {
			if value != "" {
				c.world.canaries[value] = true
			}
		}
		before, after := c.before[s.key("deployments", "web")], c.after[s.key("deployments", "web")]
		template := func(u *unstructured.Unstructured) any { return manifest.Get[any](u.Object, "spec", "template") }
		if before == nil || after == nil || before.GetUID() != after.GetUID() || !reflect.DeepEqual(template(before), template(after)) {
			s.running = gets
		}
	}
}
