package apply

import (
	"testing"
)

func TestAMarkCountsOnlyOnTheObjectThatItNames(t *testing.T) {
	web := ID{Group: "apps", Kind: "Deployment", Namespace: "prod", Name: "web"}
	elsewhere := ID{Kind: "ConfigMap", Namespace: "monitoring", Name: "dashboards"}
	role := ID{Kind: "ClusterRole", Name: "reader"}
	cases := map[string]struct {
		on   ID
		mark string
		want Owner
	}{
		"its own mark":                         {web, shop().Mark(web), shop()},
		"outside any namespace":                {role, shop().Mark(role), shop()},
		"in another namespace":                 {elsewhere, shop().Mark(elsewhere), shop()},
		"restored under another name":          {ID{Kind: "Deployment", Namespace: "drill", Name: "web"}, shop().Mark(web), Owner{"drill", "shop"}},
		"copied to a ReplicaSet":               {ID{Kind: "ReplicaSet", Namespace: "prod", Name: "web"}, shop().Mark(web), Owner{}},
		"copied under another name":            {ID{Kind: "Deployment", Namespace: "prod", Name: "debug"}, shop().Mark(web), Owner{}},
		"copied from a namespace not its home": {ID{Kind: "ConfigMap", Namespace: "other", Name: "dashboards"}, shop().Mark(elsewhere), Owner{}},
		"not a mark":                           {web, "prod/shop", Owner{}},
	}
	for name, c := range cases {
		got, found := MarkedOwner(c.on.Kind, liveObject(c.on, marked(c.mark)))
		if got != c.want || found != (c.want != Owner{}) {
			t.Errorf("%s: got %v, %v", name, got, found)
		}
	}
}

func TestWhatMayBeChangedAndWhatMayBeDeleted(t *testing.T) {
	home := ID{Kind: "ConfigMap", Namespace: "prod", Name: "settings"}
	role := ID{Kind: "ClusterRole", Name: "reader"}
	namesake := Owner{Namespace: "staging", Name: "shop"}
	cases := map[string]struct {
		recorded       Entry
		live           []edit
		change, delete bool
	}{
		"marked, with a new UID":         {Entry{ID: home, UID: "old"}, []edit{marked(shop().Mark(home))}, true, true},
		"a namesake's, though on record": {Entry{ID: role, UID: "uid"}, []edit{marked(namesake.Mark(role)), ofInstallation("shop")}, false, false},
		"unmarked, with the same UID":    {Entry{ID: role, UID: "uid"}, []edit{ofInstallation("shop")}, true, true},
		"unmarked, and only intended":    {Entry{ID: role}, []edit{ofInstallation("shop"), appliedByLanyard()}, false, false},
		"unmarked, and restored at home": {Entry{ID: home, UID: "old"}, []edit{ofInstallation("shop"), appliedByLanyard()}, true, true},
		"made by kubectl from a render":  {Entry{ID: home}, []edit{ofInstallation("shop")}, true, false},
		"replaced by someone":            {Entry{ID: home, UID: "old"}, nil, false, false},
		"relabelled for another":         {Entry{ID: home, UID: "uid"}, []edit{ofInstallation("blog")}, false, false},
	}
	for name, c := range cases {
		live := liveObject(c.recorded.ID, c.live...)
		if got := shop().mayChange(c.recorded.ID, c.recorded, live); got != c.change {
			t.Errorf("%s: mayChange is %v", name, got)
		}
		if got := shop().mayDelete(c.recorded, live); got != c.delete {
			t.Errorf("%s: mayDelete is %v", name, got)
		}
	}
}
