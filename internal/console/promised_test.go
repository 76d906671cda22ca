package console

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/invopop/jsonschema"

	"github.com/lanyard-dev/lanyard/internal/testing/promise"
)

func TestPromisedRoutes(t *testing.T) {
	text, err := (&Console{}).openAPI(nil, none{})
	must(t, err)
	var document openAPIDocument
	must(t, json.Unmarshal(text, &document))
	api := &promisedAPI{schemas: document.Components.Schemas}
	for path, operations := range document.Paths {
		for method, operation := range operations {
			api.addOperation(strings.ToUpper(method)+" "+path, operation)
		}
	}
	promise.Keep(t, "../../testdata/promised/console.txt", api.entries)
}

// A promisedAPI names each member of a body by its path, since the names of Go's types may change.
type promisedAPI struct {
	schemas jsonschema.Definitions
	entries []string
}

func (a *promisedAPI) addOperation(route string, operation openAPIOperation) {
	for _, parameter := range operation.Parameters {
		a.addSchema(route+" ?"+parameter.Name, parameter.Schema, nil)
	}
	if operation.RequestBody != nil {
		a.addBody(route+" request", *operation.RequestBody)
	}
	for status, body := range operation.Responses {
		if status == "default" {
			a.addBody("failure", body)
		} else {
			a.addBody(route+" "+status, body)
		}
	}
}

func (a *promisedAPI) addBody(name string, body openAPIBody) {
	for mediaType, content := range body.Content {
		a.entries = append(a.entries, name+" is "+mediaType)
		a.addSchema(name+" $", content["schema"], nil)
	}
}

func (a *promisedAPI) addSchema(path string, schema *jsonschema.Schema, within []string) {
	switch {
	case schema == nil || slices.Contains(within, schema.Ref):
		return
	case schema.Ref != "":
		a.addSchema(path, a.schemas[strings.TrimPrefix(schema.Ref, "#/components/schemas/")], append(within, schema.Ref))
		return
	case schema.Type != "":
		a.entries = append(a.entries, fmt.Sprint(path, " ", schema.Type))
	case !strings.HasSuffix(path, "*"):
		a.entries = append(a.entries, path+" any")
	}
	for name, property := range schema.Properties.FromOldest() {
		a.addSchema(path+"."+name, property, within)
	}
	a.addSchema(path+"[]", schema.Items, within)
	a.addSchema(path+".*", schema.AdditionalProperties, within)
}
