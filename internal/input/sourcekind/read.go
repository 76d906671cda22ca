package sourcekind

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// Input is one credential field's setting, and what is needed to read it.
type Input struct {
	// Path, FormerPaths, KeptAs, Field and At become those of the Credential.
	Path        string
	FormerPaths []string
	KeptAs      string
	Field       *config.Field
	At          problem.Position
	Setting     *config.Node
	// FromSnapshot says that the setting comes from history, so that it may be in the form that Stored returns.
	FromSnapshot bool

	Installation *config.Installation
	// LookupEnv and ReadFile serve fromEnv and fromFile. Where one is nil, that source is refused.
	LookupEnv func(name string) (string, bool)
	ReadFile  func(path string) ([]byte, error)
}

// A Result is a setting that has been read.
type Result struct {
	// Credential is incomplete if there are Problems.
	Credential *Credential
	Problems   problem.List
	Warnings   problem.List
	// Files are the contents of the files that were read.
	Files [][]byte
}

// Read reads and checks a credential's setting.
func Read(in Input) Result {
	credential := &Credential{Path: in.Path, FormerPaths: in.FormerPaths, KeptAs: in.KeptAs, Field: in.Field, At: in.At}
	r := &reader{Credential: credential, in: in}
	if in.Field.Type == config.TypeBasicAuth {
		decoder := &yamldoc.Decoder{Problems: &r.problems}
		decoder.Decode(in.Setting.Get("username"), in.Path+".username", &credential.Username)
	}
	if stored := in.Setting.Get(StoredKey); stored != nil && (in.FromSnapshot || r.namesOwnSecret(stored)) {
		r.body = stored
		readStored(r)
	} else {
		credential.Kind, r.body = Find(in.Field, in.Setting, in.Path, &r.problems)
		if read := lookUp(credential.Kind).read; read != nil {
			read(r)
		}
	}
	return Result{Credential: credential, Problems: r.problems, Warnings: r.warnings, Files: r.files}
}

// A reader has the checks that the kinds share, and the Credential that one of them fills in.
type reader struct {
	*Credential
	in Input
	// body is the value under the kind's key.
	body *config.Node

	problems problem.List
	warnings problem.List
	files    [][]byte
}

// decode fills a kind's struct from the body, and reports whether that went well.
func (r *reader) decode(into any) bool {
	before := len(r.problems)
	decoder := &yamldoc.Decoder{Problems: &r.problems}
	decoder.Decode(r.body, r.Path+"."+string(r.Kind), into)
	return len(r.problems) == before
}

// refuse records a problem with the body, or with the value at a dotted path within it.
func (r *reader) refuse(path, message, remedy string) {
	field := r.Path + "." + string(r.Kind)
	if path != "" {
		field += "." + path
	}
	r.problems.Add(r.body.At(strings.Split(path, ".")...), field, message, remedy)
}

func (r *reader) require(path, value string) {
	if value == "" {
		r.refuse(path, "is required", "add it")
	}
}

func (r *reader) checkChoice(path, value string, choices ...string) {
	if value != "" && !slices.Contains(choices, value) {
		r.refuse(path, fmt.Sprintf("%q is not one of the choices", value), problem.Suggest(value, choices))
	}
}

const otherNamespaceRemedy = "have the Secret written to the installation's namespace, " +
	"or keep a copy in step with storeRef or externalSecret"

// checkName does not echo the name: people paste values where names belong.
func (r *reader) checkName(path, name string) {
	switch {
	case name == "":
		r.require(path, name)
	case strings.Contains(name, "/"):
		r.refuse(path, "a name has no /, and a reference cannot reach another namespace", otherNamespaceRemedy)
	case len(validation.IsDNS1123Subdomain(name)) > 0:
		r.refuse(path, "is not a valid name",
			"use at most 253 lowercase letters, digits, - and ., starting and ending with a letter or digit")
	}
}

func (r *reader) checkDuration(path, text string, least time.Duration) {
	if text == "" {
		return
	}
	if duration, err := time.ParseDuration(text); err != nil || duration < least {
		r.refuse(path, fmt.Sprintf("expected a duration of at least %s", least), "write it like 90m or 720h")
	}
}

// neededParts returns the parts that the source must supply, given those that it names.
func (r *reader) neededParts(named []string) []string {
	switch r.Field.Type {
	case config.TypeTLS:
		if !slices.Contains(named, "ca") {
			return []string{"cert", "key"}
		}
	case config.TypeBasicAuth:
		if r.Username != "" {
			return []string{"password"}
		}
	case config.TypeRegistry:
		if len(named) == 0 || slices.Contains(named, "dockerconfigjson") {
			return []string{"dockerconfigjson"}
		}
		return []string{"server", "username", "password"}
	}
	return PartsOf(r.Field)
}

// checkParts refuses names, in the map at path, that are not among the needed parts.
func (r *reader) checkParts(path string, named, needed []string) {
	for _, name := range named {
		switch {
		case slices.Contains(needed, name):
			continue
		case needed[0] == WholeValue:
			r.refuse(path, "this credential is one value, and has no parts",
				"give it one value or one key; if the value starts with {, quote it")
		case slices.Contains(r.Field.PartNames(), name):
			r.refuse(yamldoc.Join(path, name), "this part is given twice, or in two forms", "remove one")
		default:
			r.refuse(path, "names a part that this credential does not have", problem.Suggest(name, needed))
		}
	}
}

func (r *reader) useDefaultKeys(parts []string) {
	r.Keys = map[string]string{}
	for _, part := range parts {
		r.Keys[part] = DefaultKey(r.Field, part)
	}
}

// ownName names an object of Lanyard's after the credential's identity, so that renaming it keeps the object.
func (r *reader) ownName(role names.Role) string {
	return names.Object(r.in.Installation.Name, role, r.Identity())
}
