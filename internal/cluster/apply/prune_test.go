package apply

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

func TestWhatAPruneKeeps(t *testing.T) {
	settings := ID{Kind: "ConfigMap", Namespace: "prod", Name: "settings"}
	secret := SecretID("prod", "login")
	claim := ID{Kind: "PersistentVolumeClaim", Namespace: "prod", Name: "data"}
	cases := map[string]struct {
		entry     Entry
		live      []edit
		options   PruneOptions
		ancestors map[types.UID]ID
		// reason is empty for an object that is deleted. isData says that --delete-data deletes it.
		reason string
		isData bool
	}{
		"an ordinary object":          {entry: Entry{ID: settings}},
		"a Secret that Lanyard wrote": {entry: Entry{ID: secret}, live: []edit{withKeyFrom(names.FieldManager, "pw", "eA==")}},
		"a derived Secret off record": {entry: Entry{ID: secret, Unrecorded: true}, live: []edit{labelledAs(names.RoleLabel, string(names.Derived))}},
		"a volume claim":              {entry: Entry{ID: claim}, reason: "holds data", isData: true},
		"a resource policy":           {entry: Entry{ID: settings}, live: []edit{annotated("helm.sh/resource-policy", "keep")}, reason: "policy", isData: true},
		"a policy in capitals":        {entry: Entry{ID: settings}, live: []edit{annotated("helm.sh/resource-policy", " Keep ")}, reason: "policy", isData: true},
		"another policy":              {entry: Entry{ID: settings}, live: []edit{annotated("helm.sh/resource-policy", "delete")}},
		"any policy at an uninstall": {
			entry: Entry{ID: settings}, live: []edit{annotated("helm.sh/resource-policy", "")}, options: PruneOptions{Uninstall: true},
			reason: "policy", isData: true,
		},
		"a policy that was removed": {entry: Entry{ID: settings, HasPolicy: true}, options: PruneOptions{Uninstall: true}, reason: "policy", isData: true},
		"someone else's key":        {entry: Entry{ID: secret}, live: []edit{withKeyFrom("rotator", "pw", "eA==")}, reason: "rotator wrote", isData: true},
		"a Secret off record":       {entry: Entry{ID: secret, Unrecorded: true}, reason: "only copy", isData: true},
		"what was there before":     {entry: Entry{ID: settings, Found: true}, reason: "there before"},
		"another's mark":            {entry: Entry{ID: settings}, live: []edit{marked(Owner{"prod", "blog"}.Mark(settings))}, reason: "someone else"},
		"a reference":               {entry: Entry{ID: secret}, options: PruneOptions{Referenced: map[ID]bool{secret: true}}, reason: "refers to it"},
		"another's reference":       {entry: Entry{ID: secret}, options: PruneOptions{Needed: map[ID]string{secret: "blog needs it"}}, reason: "blog needs it"},
		"a reference's owner":       {entry: Entry{ID: settings}, ancestors: map[types.UID]ID{"uid": secret}, reason: "owns Secret/login"},
		"its own namespace":         {entry: Entry{ID: ID{Kind: "Namespace", Name: "prod"}}, reason: "holds what"},
	}
	for name, c := range cases {
		live := liveObject(c.entry.ID, append([]edit{marked(shop().Mark(c.entry.ID))}, c.live...)...)
		got := shop().judge(Removal{Entry: c.entry, live: live}, c.options, c.ancestors, false)
		if (got.Action == event.Deleted) != (c.reason == "") || !strings.Contains(got.Reason, c.reason) {
			t.Errorf("%s: %s: %s", name, got.Action, got.Reason)
		}
		got = shop().judge(Removal{Entry: c.entry, live: live}, c.options, c.ancestors, true)
		if (got.Action == event.Deleted) != (c.reason == "" || c.isData) {
			t.Errorf("%s, when data is deleted: %s: %s", name, got.Action, got.Reason)
		}
	}
}

func TestCustomResourcesAreDeletedBeforeTheirOperator(t *testing.T) {
	inOrder := []ID{
		{Group: "postgresql.cnpg.io", Kind: "Cluster"},
		{Group: "apps", Kind: "Deployment"},
		{Group: "rbac.authorization.k8s.io", Kind: "RoleBinding"},
		{Kind: "ServiceAccount"},
		{Kind: "Namespace"},
	}
	for i := range len(inOrder) - 1 {
		if inOrder[i].rank() >= inOrder[i+1].rank() {
			t.Errorf("%s does not go before %s", inOrder[i].Kind, inOrder[i+1].Kind)
		}
	}
}
