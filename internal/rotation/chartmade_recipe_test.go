package rotation

import (
	"fmt"
	"strings"
	"testing"
)

func TestAValueFollowsItsKeyWhereThatCanBeTold(t *testing.T) {
	parse := func(pairs string) map[string][]byte {
		values := map[string][]byte{}
		for pair := range strings.FieldsSeq(pairs) {
			key, value, _ := strings.Cut(pair, "=")
			values[key] = []byte(value)
		}
		return values
	}
	for name, c := range map[string]struct{ kept, last, fresh, want string }{
		"a renamed key":          {"s.p=old", "s.p", "s.password=new", "map[s.password:old]"},
		"a renamed Secret":       {"a.user=usr a.root=rut", "a.root a.user", "b.user=nw1 b.root=nw2", "map[b.root:rut b.user:usr]"},
		"one beside a new one":   {"s.pass=old", "s.pass", "s.password=nw1 s.other=nw2", "map[s.password:old]"},
		"another length":         {"s.p=old", "s.p", "s.password=longer", "map[]"},
		"a key that stays":       {"s.p=old", "s.p", "s.p=nw1 s.q=nw2", "map[]"},
		"one dropped long ago":   {"s.p=old s.q=kpt", "s.q", "s.q=nw1 s.password=nw2", "map[]"},
		"two that are as likely": {"s.a=one s.b=two", "s.a s.b", "s.x=nw1 s.y=nw2", "nothing tells"},
	} {
		moved, err := movedValues(parse(c.fresh), parse(c.kept), strings.Fields(c.last))
		if got := fmt.Sprintf("%s %v", moved, err); !strings.Contains(got, c.want) || err != nil && c.want != "nothing tells" {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestARevertDoesNotUndoAnEditOfAMovedValue(t *testing.T) {
	kept := map[string][]byte{"s.p": []byte("old"), "s.password": []byte("old")}
	undone := func() string { return fmt.Sprint(undoneEdit(kept, []string{"s.password"}, []string{"s.p"})) }
	if got := undone(); got != "" {
		t.Errorf("with no edit, got %s", got)
	}
	kept = WithEdits(kept, map[string][]byte{"s.password": []byte("rotated")})
	if undone() == "" {
		t.Error("the old value comes back")
	}
	kept["s.p"] = kept["s.password"]
	if got := undone(); got != "" {
		t.Errorf("once both agree, got %s", got)
	}
}
