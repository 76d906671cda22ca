package release

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/internal/cluster/inuse"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
	"github.com/lanyard-dev/lanyard/render"
)

// A Move is an inline credential, and the operator's Secret that is to hold it.
type Move struct {
	Field    string           `json:"field"`
	Secret   string           `json:"secret"`
	Position problem.Position `json:"-"`
	// Reference is the field's new setting.
	Reference map[string]any `json:"-"`

	content *corev1.Secret
}

// Format keeps the Secret out of anything printed with package fmt.
func (m Move) Format(f fmt.State, _ rune) {
	_, _ = fmt.Fprintf(f, "%s → Secret/%s", m.Field, m.Secret)
}

// PlanMoves names a Secret for each of those inline fields, or for all if none is named.
// Where someone has rotated an inline field's Secret, it is that value which moves.
func (r Release) PlanMoves(ctx context.Context, in render.Input, fields []string) ([]Move, error) {
	want, values, err := r.inlineValues(ctx, in)
	if err != nil {
		return nil, err
	}
	var (
		moves    []Move
		inline   []string
		problems problem.List
	)
	for _, c := range want.Result.Credentials {
		if !c.Source.IsInline() {
			continue
		}
		inline = append(inline, c.Field)
		if len(fields) == 0 || slices.Contains(fields, c.Field) {
			move := moveOf(want, c, values[c.Secret])
			moves = append(moves, move)
			_, err := r.isMoved(ctx, move)
			problems.AddError(c.Position, c.Field, err)
		}
	}
	for _, field := range fields {
		if !slices.Contains(inline, field) {
			problems.Add(problem.Position{}, field, "is not a credential with an inline value", problem.Suggest(field, inline))
		}
	}
	return moves, problems.Err()
}

// inlineValues renders the input, and returns the values that an apply would leave in the Secrets of its inline fields.
func (r Release) inlineValues(ctx context.Context, in render.Input) (*desired.State, inuse.Values, error) {
	op, err := r.start(ctx, &journal{})
	if err != nil {
		return nil, nil, err
	}
	state, err := r.records().Load(ctx)
	if err != nil {
		return nil, nil, err
	}
	want, err := op.renderAsInstalled(ctx, in)
	if err != nil {
		return nil, nil, err
	}
	rendered, err := inuse.KeepRotated(ctx, r.Clients, want, nil, state)
	values := inuse.Values{}
	for _, secret := range rendered.Inline {
		values[secret.Name] = secret.Data
	}
	return want, values, err
}

// nameForMove is Lanyard's own name for the Secret, less the role. It keeps the hash only where a component or another field has that name.
func nameForMove(want *desired.State, c render.Credential) string {
	const role = "-inline-"
	cut := strings.LastIndex(c.Secret, role)
	name, hash := c.Secret[:cut], c.Secret[cut+len(role):]
	isAnotherFields := slices.ContainsFunc(want.Result.Credentials, func(other render.Credential) bool {
		return other.Field != c.Field && (other.Secret == name || strings.HasPrefix(other.Secret, name+role))
	})
	if isAnotherFields || want.Wanted()[apply.SecretID(want.Namespace, name)] {
		return name + "-" + hash
	}
	return name
}

func moveOf(want *desired.State, c render.Credential, values map[string][]byte) Move {
	name := nameForMove(want, c)
	content := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string][]byte{}}
	switch c.Type {
	case config.TypeTLS:
		content.Type = corev1.SecretTypeTLS
	case config.TypeRegistry:
		content.Type = corev1.SecretTypeDockerConfigJson
	}
	for _, key := range c.Keys {
		// A second form of a registry login would go stale when the first is rotated.
		if c.Type != config.TypeRegistry || key == corev1.DockerConfigJsonKey {
			content.Data[key] = values[key]
		}
	}
	var source struct{ Username, KeptAs string }
	_ = json.Unmarshal([]byte(want.Result.Snapshot.Sources[c.Field]), &source) // Rendering has just written it.
	bound := bind.Credential{Field: &config.Field{Type: c.Type}, Keys: c.Keys, Username: source.Username}
	reference := bound.Reference(name)
	if source.KeptAs != "" {
		reference[sourcekind.KeptAsKey] = source.KeptAs
	}
	return Move{Field: c.Field, Secret: name, Position: c.Position, Reference: reference, content: content}
}

// isMoved reports whether the Secret exists with these values, and fails if it has others.
func (r Release) isMoved(ctx context.Context, m Move) (bool, error) {
	live, err := r.Clients.Secret(ctx, r.Namespace, m.Secret)
	if live == nil {
		return false, err
	}
	var differing []string
	for _, key := range manifest.SortedKeys(m.content.Data) {
		if value, has := live.Data[key]; !has || !bytes.Equal(value, m.content.Data[key]) {
			differing = append(differing, key)
		}
	}
	if len(differing) == 0 {
		return true, nil
	}
	return true, problem.New(m.Position, m.Field,
		fmt.Sprintf("the Secret %q exists already, with another value under %s", m.Secret, strings.Join(differing, ", ")),
		"nothing is overwritten: if its value is the right one, refer to it with secretRef; "+
			"if not, delete it, or create a Secret of another name yourself")
}

// Move creates the Secret, and reads it back.
func (r Release) Move(ctx context.Context, m Move) error {
	err := kube.Retry(ctx, func() error {
		if exists, err := r.isMoved(ctx, m); exists || err != nil {
			return err
		}
		_, err := r.Clients.Typed.CoreV1().Secrets(r.Namespace).Create(ctx, m.content, metav1.CreateOptions{FieldManager: "lanyard-externalize"})
		return kube.DiscreetAboutSecret(err)
	})
	if err != nil {
		return fmt.Errorf("%s: cannot create the Secret %q in namespace %s: %w", m.Field, m.Secret, r.Namespace, err)
	}
	exists, err := r.isMoved(ctx, m)
	if err == nil && !exists {
		return fmt.Errorf("%s: the Secret %q was created, and is gone", m.Field, m.Secret)
	}
	return err
}
