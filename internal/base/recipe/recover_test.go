package recipe_test

import (
	"testing"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/testing/sample"
)

func TestRecoverReadsAValueOnlyWhereItsPlaceIsCertain(t *testing.T) {
	user := recipe.Segment{Secret: "db", Key: "user"}
	password := recipe.Segment{Secret: "db", Key: "pw"}
	text := recipe.Literal
	type segments = []recipe.Segment
	for name, c := range map[string]struct {
		segments   segments
		text, want string
	}{
		"the whole text":               {segments{password, text("\n")}, "a\nb\n", `{pw: "a\nb"}`},
		"a URL":                        {segments{text("pg://"), user, text(":"), password.With(recipe.URL), text("@h")}, "pg://app:a%40b@h", "{user: app, pw: a@b}"},
		"a line that starts otherwise": {segments{text("u="), user, text(" pw="), password}, "name=app pw=x", "{pw: x}"},
		"a file that changed":          {segments{text("a=1\npw="), password, text("\nb=2\n")}, "c=3\npw=x\n", "{pw: x}"},
		"quotes that are new":          {segments{text(`pw: "`), password.With(recipe.YAMLDouble), text("\"\n")}, "pw: x\n", "{pw: x}"},
		"a group in base64":            {segments{recipe.Group(segments{text("app:"), password}, recipe.Base64)}, "YXBwOng=", "{pw: x}"},
		"two lines that fit":           {segments{text("pw="), password}, "pw=x\npw=z", "{}"},
		"no text between them":         {segments{user, password}, "appx", "{}"},
		"no text on one side":          {segments{user, password, text("@h")}, "appx@h", "{}"},
		"a hash":                       {segments{password.With(recipe.SHA256)}, "abcd", "{}"},
	} {
		t.Run(name, func(t *testing.T) {
			found := map[string]string{}
			recipe.Recover(c.segments, c.text, func(source recipe.Segment, value string) { found[source.Key] = value })
			sample.Equal(t, found, c.want)
		})
	}
}
