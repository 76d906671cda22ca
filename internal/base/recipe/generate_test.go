package recipe_test

import (
	"testing"
	"time"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

func TestRotatingALoginKeepsItsUsername(t *testing.T) {
	g := &recipe.Generator{Values: map[string]recipe.ValueSpec{"username": {}, "password": {}}}
	after, err := g.Rotate(map[string][]byte{"username": []byte("app"), "password": []byte("old")}, time.Now())
	if err != nil || string(after["username"]) != "app" || len(after["password"]) != 32 {
		t.Errorf("got %q, %v", after, err)
	}
}
