package console

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"strconv"
	"strings"

	"github.com/invopop/jsonschema"
)

type (
	openAPIDocument struct {
		OpenAPI    string                                 `json:"openapi"`
		Info       map[string]string                      `json:"info"`
		Security   []map[string][]string                  `json:"security"`
		Paths      map[string]map[string]openAPIOperation `json:"paths"`
		Components struct {
			Schemas         jsonschema.Definitions       `json:"schemas"`
			SecuritySchemes map[string]map[string]string `json:"securitySchemes"`
		} `json:"components"`
	}
	openAPIOperation struct {
		Summary     string                 `json:"summary"`
		Security    []map[string][]string  `json:"security,omitzero"`
		Parameters  []openAPIParameter     `json:"parameters,omitempty"`
		RequestBody *openAPIBody           `json:"requestBody,omitempty"`
		Responses   map[string]openAPIBody `json:"responses"`
	}
	openAPIParameter struct {
		Name     string             `json:"name"`
		In       string             `json:"in"`
		Required bool               `json:"required"`
		Schema   *jsonschema.Schema `json:"schema"`
	}
	openAPIBody struct {
		Description string                                   `json:"description"`
		Content     map[string]map[string]*jsonschema.Schema `json:"content"`
	}
)

// openAPI makes the document from the endpoints, so that it describes the types that the handlers really read and write.
func (c *Console) openAPI(*request, none) (json.RawMessage, error) {
	d := &openAPIDocument{
		OpenAPI:  "3.1.0",
		Info:     map[string]string{"title": "Lanyard console", "version": "1"},
		Security: []map[string][]string{{"token": {}}, {"session": {}}},
		Paths:    map[string]map[string]openAPIOperation{},
	}
	d.Components.Schemas = jsonschema.Definitions{}
	d.Components.SecuritySchemes = map[string]map[string]string{
		"token": {"type": "http", "scheme": "bearer"},
		"session": {
			"type":        "apiKey",
			"in":          "cookie",
			"name":        c.cookieName(),
			"description": "Needs " + csrfHeader + " with every request but a GET.",
		},
	}
	for _, e := range c.endpoints() {
		path := apiPrefix + e.path
		if d.Paths[path] == nil {
			d.Paths[path] = map[string]openAPIOperation{}
		}
		d.Paths[path][strings.ToLower(e.method)] = d.operation(e)
	}
	text, err := json.Marshal(d)
	// The reflector refers to definitions where JSON Schema keeps them, and OpenAPI keeps them elsewhere.
	return bytes.ReplaceAll(text, []byte(`"#/$defs/`), []byte(`"#/components/schemas/`)), err
}

func (d *openAPIDocument) operation(e endpoint) openAPIOperation {
	const failures = "400 malformed, 401 not logged in, 403 refused, 409 conflict, 413 too large, 422 bad config, " +
		"429 too many wrong tokens, 502 or 504 the cluster failed"
	o := openAPIOperation{Summary: e.summary, Responses: map[string]openAPIBody{
		strconv.Itoa(e.status): d.body("Success", e.out),
		"default":              d.body(failures, reflect.TypeFor[failure]()),
	}}
	if e.fileType != "" {
		o.Responses[strconv.Itoa(e.status)] = bodyOf("Success", e.fileType, &jsonschema.Schema{Type: "string"})
	}
	if e.public {
		o.Security = []map[string][]string{}
	}
	if e.in != reflect.TypeFor[none]() {
		o.RequestBody = new(d.body("The request", e.in))
	}
	for _, name := range e.query {
		parameter := openAPIParameter{Name: name, In: "query", Required: true, Schema: &jsonschema.Schema{Type: "integer"}}
		o.Parameters = append(o.Parameters, parameter)
	}
	for _, name := range e.flags {
		o.Parameters = append(o.Parameters, openAPIParameter{Name: name, In: "query", Schema: &jsonschema.Schema{Type: "boolean"}})
	}
	return o
}

// body describes a request or a reply, and adds the types within it to the document's schemas.
func (d *openAPIDocument) body(description string, t reflect.Type) openAPIBody {
	if t == reflect.TypeFor[bundleFile]() {
		return bodyOf(description, "application/x-tar", &jsonschema.Schema{Type: "string"})
	}
	schema := (&jsonschema.Reflector{Anonymous: true}).ReflectFromType(t)
	maps.Copy(d.Components.Schemas, schema.Definitions)
	schema.Version = ""
	schema.Definitions = nil
	return bodyOf(description, "application/json", schema)
}

func bodyOf(description, mediaType string, schema *jsonschema.Schema) openAPIBody {
	return openAPIBody{Description: description, Content: map[string]map[string]*jsonschema.Schema{mediaType: {"schema": schema}}}
}
