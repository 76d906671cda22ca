package problem

import (
	"errors"
	"fmt"
	"testing"
)

func TestAKindSurvivesInAList(t *testing.T) {
	const kind Kind = "too large"
	listed := func(err error) error {
		var list List
		list.AddError(Position{File: "a.yaml"}, "field", err)
		return list.Err()
	}
	ofKind := fmt.Errorf("the file is %w", kind)
	for name, c := range map[string]struct {
		err  error
		want bool
	}{
		"no error":                   {nil, false},
		"the error itself":           {ofKind, true},
		"listed":                     {listed(ofKind), true},
		"listed twice, and wrapped":  {fmt.Errorf("a: %w", listed(listed(ofKind))), true},
		"joined with a problem":      {listed(errors.Join(New(Position{}, "", "reworded", ""), ofKind)), true},
		"set on a problem":           {List{WithKind(Problem{Message: "a"}, kind)}, true},
		"another kind":               {listed(Kind("too small")), false},
		"the same text with no kind": {listed(errors.New(ofKind.Error())), false},
	} {
		if got := Is(c.err, kind); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
