package history

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/lanyard-dev/lanyard/render"
)

// configWith has one credential, which had the former paths before.
func configWith(path, source string, former ...string) *Config {
	return &Config{
		Credentials: []render.Credential{{Field: path}},
		Snapshot:    render.Snapshot{Sources: map[string]string{path: source}, FormerPaths: map[string][]string{path: former}},
	}
}

func TestARollbackTakesEachFieldsLatestSource(t *testing.T) {
	cases := map[string]struct {
		since []*Config
		want  string
	}{
		"a new source":       {[]*Config{configWith("a", "new")}, "new"},
		"a rename":           {[]*Config{configWith("b", "new", "a")}, "new"},
		"two renames":        {[]*Config{configWith("b", "second", "a"), configWith("c", "third", "b")}, "third"},
		"dropped afterwards": {[]*Config{configWith("a", "new"), configWith("other", "theirs")}, "new"},
		"an unrelated field": {[]*Config{configWith("other", "theirs")}, "old"},
	}
	for name, c := range cases {
		if got := latestSources(map[string]string{"a": "old"}, c.since); got["a"] != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestARenamedFieldIsNotDroppedInEitherDirection(t *testing.T) {
	old, renamed, unrelated := configWith("a", ""), configWith("b", "", "a"), configWith("c", "")
	if dropped := slices.Concat(old.FieldsDroppedBy(renamed), renamed.FieldsDroppedBy(old)); len(dropped) > 0 {
		t.Errorf("a rename drops %v", dropped)
	}
	if dropped := old.FieldsDroppedBy(unrelated); !slices.Equal(dropped, []string{"a"}) {
		t.Errorf("got %v", dropped)
	}
}

func TestAStoredIntegerKeepsEveryDigit(t *testing.T) {
	packed, err := pack(Config{Snapshot: render.Snapshot{Settings: map[string]any{"id": int64(9007199254740993)}}})
	var stored Config
	if err := errors.Join(err, unpack(packed, &stored)); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(stored.Snapshot.Settings["id"]); got != "9007199254740993" {
		t.Errorf("got %s", got)
	}
}

func TestARollbackFollowsAnItemAndNotItsName(t *testing.T) {
	const (
		first   = `{"n":"first"}`
		second  = `{"n":"second"}`
		firstAs = `{"keptAs":"l[a]","n":"newer"}`
	)
	type sources = map[string]string
	for name, c := range map[string]struct{ old, later, want sources }{
		"a takes the name of b": {
			sources{"config.l[a]": first, "config.l[b]": second},
			sources{"config.l[b]": firstAs},
			sources{"config.l[a]": firstAs, "config.l[b]": second},
		},
		"a has its own name again": {
			sources{"config.l[b]": firstAs},
			sources{"config.l[a]": first},
			sources{"config.l[b]": `{"keptAs":"l[a]","n":"first"}`},
		},
		"another item has the name of b": {
			sources{"config.l[b]": second},
			sources{"config.l[b]": firstAs},
			sources{"config.l[b]": second},
		},
		"a file has dropped the keptAs": {sources{"config.l[b]": firstAs}, sources{"config.l[b]": second}, sources{"config.l[b]": second}},
		"a field was switched on later": {sources{}, sources{"config.a": first}, sources{"config.a": first}},
	} {
		if got := latestSources(c.old, []*Config{{Snapshot: render.Snapshot{Sources: c.later}}}); !maps.Equal(got, c.want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
