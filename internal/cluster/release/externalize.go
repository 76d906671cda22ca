package release

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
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
func (s Site) PlanMoves(ctx context.Context, in render.Input, fields []string) ([]Move, error) {
	p := &plan{Site: s, input: in, secrets: map[string]*corev1.Secret{}}
	for _, step := range []func(context.Context) error{p.read, p.render, p.settleSecrets} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	var (
		moves    []Move
		inline   []string
		problems problem.List
	)
	for _, c := range p.result.Credentials {
		if !c.Source.IsInline() {
			continue
		}
		if inline = append(inline, c.Field); len(fields) == 0 || slices.Contains(fields, c.Field) {
			move := p.moveOf(c)
			moves = append(moves, move)
			_, err := s.confirm(ctx, move)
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

// nameForMove is Lanyard's own name for the Secret, less the role. It keeps the hash only where a component or another field has that name.
func (p *plan) nameForMove(c render.Credential) string {
	const role = "-inline-"
	cut := strings.LastIndex(c.Secret, role)
	name := c.Secret[:cut]
	_, rendered := p.wanted()[p.secretID(name)]
	if rendered || slices.ContainsFunc(p.result.Credentials, func(other render.Credential) bool {
		return other.Field != c.Field && (other.Secret == name || strings.HasPrefix(other.Secret, name+role))
	}) {
		return name + "-" + c.Secret[cut+len(role):]
	}
	return name
}

func (p *plan) moveOf(c render.Credential) Move {
	name := p.nameForMove(c)
	content := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Type: typeOfHandedOver(c.Type), Data: map[string][]byte{}}
	for _, key := range c.Keys {
		// A second form of a registry login would go stale when the first is rotated.
		if c.Type != config.TypeRegistry || key == corev1.DockerConfigJsonKey {
			content.Data[key] = p.secrets[c.Secret].Data[key]
		}
	}
	var source struct{ Username string }
	_ = json.Unmarshal([]byte(p.result.Snapshot.Sources[c.Field]), &source) // Rendering has just written it.
	bound := bind.Credential{Field: &config.Field{Type: c.Type}, Keys: c.Keys, Username: source.Username}
	return Move{c.Field, name, c.Position, bound.Reference(name), content}
}

// confirm reports whether the Secret exists with these values, and fails if it has others.
func (s Site) confirm(ctx context.Context, m Move) (exists bool, err error) {
	live, err := s.secret(ctx, m.Secret)
	if live == nil {
		return false, err
	}
	if keys := differingKeys(m.content.Data, live.Data); keys != "" {
		return true, problem.New(m.Position, m.Field, fmt.Sprintf("the Secret %q exists already, with another value under %s", m.Secret, keys),
			"nothing is overwritten: if its value is the right one, refer to it with secretRef; if not, delete it, or create a Secret of another name yourself")
	}
	return true, nil
}

// Move creates the Secret, and reads it back.
func (s Site) Move(ctx context.Context, m Move) error {
	err := kube.Retry(ctx, func() error {
		if exists, err := s.confirm(ctx, m); exists || err != nil {
			return err
		}
		_, err := s.Typed.CoreV1().Secrets(s.Namespace).Create(ctx, m.content, metav1.CreateOptions{FieldManager: "lanyard-externalize"})
		return kube.DiscreetAboutSecret(err)
	})
	if err != nil {
		return fmt.Errorf("%s: cannot create the Secret %q in namespace %s: %w", m.Field, m.Secret, s.Namespace, err)
	}
	exists, err := s.confirm(ctx, m)
	if err == nil && !exists {
		err = fmt.Errorf("%s: the Secret %q was created, and is gone", m.Field, m.Secret)
	}
	return err
}
