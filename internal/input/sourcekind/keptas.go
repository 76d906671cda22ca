package sourcekind

import (
	"encoding/json"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// KeptAsKey stands beside a source, and gives the credential another identity than its path. Lanyard names its own
// Secrets after that identity, so an item that is renamed or moved keeps its values. It is a stored format.
const KeptAsKey = "keptAs"

// SplitKeptAs takes keptAs out of a credential's setting. The rest is nil if there was nothing else.
func SplitKeptAs(setting *config.Node) (rest *config.Node, keptAs string) {
	switch {
	case setting.Get(KeptAsKey).Kind() != yamldoc.Scalar:
		return setting, ""
	case len(setting.Entries()) > 1:
		rest = yamldoc.Without(setting, KeptAsKey)
	}
	return rest, setting.Get(KeptAsKey).Text()
}

// KeptAsIn returns the keptAs of a source as a snapshot has it, or "".
func KeptAsIn(source string) string {
	var setting struct{ KeptAs string }
	_ = json.Unmarshal([]byte(source), &setting) // A source that is no map has none.
	return setting.KeptAs
}

// WithKeptAs adds keptAs, unless it is empty, to a source as a snapshot has it.
func WithKeptAs(source, keptAs string) string {
	if keptAs == "" {
		return source
	}
	setting := map[string]any{}
	_ = json.Unmarshal([]byte(source), &setting) // The source of a credential that is not set is empty.
	setting[KeptAsKey] = keptAs
	text, _ := json.Marshal(setting) // It was JSON.
	return string(text)
}

// StoredSecretIn returns the Secret that an inline source in a snapshot names. It is "" for any other source.
func StoredSecretIn(source string) string {
	var setting storedSetting
	_ = json.Unmarshal([]byte(source), &setting) // A source of another form names none.
	return setting.Stored.Secret
}
