package rotation

import (
	"encoding/base64"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// writtenBy returns a derived Secret with one key, and the managers of that key and of the rest.
func writtenBy(keyWriter, restWriter, value string) *corev1.Secret {
	secret := secretOf("app", names.Derived, "pw", value)
	secret.Annotations = map[string]string{shapeAnnotation: "digest"}
	secret.ManagedFields = []metav1.ManagedFieldsEntry{
		{Manager: keyWriter, FieldsV1: metav1.NewFieldsV1(`{"f:data": {"f:pw": {}}}`)},
		{Manager: restWriter, FieldsV1: metav1.NewFieldsV1(`{"f:metadata": {"f:annotations": {"f:` + shapeAnnotation + `": {}}}}`)},
	}
	return secret
}

func TestWhichChangesToADerivedSecretAreEditsOfAChartMadeValue(t *testing.T) {
	const lanyard = names.FieldManager
	made := recipe.Segment{Secret: "made", Key: "pw"}
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	kept := secretOf("made", names.ChartMade,
		"pw", "old!", "same", "old!", "encoded", encoded("old!"), "other", "unrelated", "other.replaced", "old!")
	edited := fmt.Sprintf("map[made:map[encoded:%s pw:new! same:new!]]", encoded("new!"))
	const none = "map[]"
	for name, test := range map[string]struct {
		segments []recipe.Segment
		derived  *corev1.Secret
		want     string
	}{
		"a person's change":            {[]recipe.Segment{made}, writtenBy("kubectl-edit", lanyard, "new!"), edited},
		"a PEM block's line break":     {[]recipe.Segment{made, recipe.Literal("\n")}, writtenBy("kubectl-edit", lanyard, "new!\n"), edited},
		"a change after a restore":     {[]recipe.Segment{made}, writtenBy("kubectl-edit", "velero", "new!"), edited},
		"a restore":                    {[]recipe.Segment{made}, writtenBy("velero", "velero", "new!"), none},
		"a value that is not yet sent": {[]recipe.Segment{made}, writtenBy(lanyard, lanyard, "new!"), none},
		"an emptied key":               {[]recipe.Segment{made}, writtenBy("kubectl-edit", lanyard, ""), none},
		"a value within a text":        {[]recipe.Segment{recipe.Literal("pw="), made}, writtenBy("kubectl-edit", lanyard, "pw=new!"), none},
		"a missing Secret":             {[]recipe.Segment{made}, nil, none},
		"a credential": {
			[]recipe.Segment{{Field: "config.password", Secret: "made", Key: "pw"}}, writtenBy("kubectl-edit", lanyard, "new!"), none,
		},
	} {
		recipes := []*recipe.Recipe{{Target: recipe.Target{Name: "app"}, Keys: map[string][]recipe.Segment{"pw": test.segments}}}
		values := EditedValues(recipes, map[string]*corev1.Secret{"app": test.derived, "made": kept})
		if got := fmt.Sprintf("%s", values); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}
