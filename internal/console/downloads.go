package console

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/invopop/jsonschema"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/config"
)

// shortestPassphrase is there because a backup can be guessed at offline, with no limit on the attempts.
const shortestPassphrase = 12

// A passphrase is text from a client that cannot be printed by accident.
type passphrase struct{ text config.Sensitive }

func (p *passphrase) UnmarshalJSON(encoded []byte) error {
	var text string
	err := json.Unmarshal(encoded, &text)
	p.text = config.NewSensitive(text)
	return err
}

func (passphrase) JSONSchema() *jsonschema.Schema { return &jsonschema.Schema{Type: "string"} }

type backupRequest struct {
	Passphrase passphrase `json:"passphrase"`
}

// downloadConfig gives the draft if that is asked for, or if nothing has been deployed. The file's first line says which it is.
func (c *Console) downloadConfig(r *request, _ none) (attachment, error) {
	if !r.flag("draft") {
		text, err := c.editor.DeployedFile(r.Context())
		if !errors.Is(err, lanyard.ErrNotInstalled) {
			return attachment{name: "install.yaml", mediaType: mediaYAML, content: text}, err
		}
	}
	draft, err := c.draft(r)
	if err != nil {
		return attachment{}, err
	}
	text, err := draft.File()
	return attachment{name: "install-draft.yaml", mediaType: mediaYAML, content: text}, err
}

func (c *Console) downloadBackup(r *request, in backupRequest) (attachment, error) {
	if utf8.RuneCountInString(in.Passphrase.text.Reveal()) < shortestPassphrase {
		return attachment{}, refuse(http.StatusBadRequest, "the passphrase is too short: use at least %d characters", shortestPassphrase)
	}
	// A backup waits for the installation's lock, which the operation holds.
	if err := c.operations.refuseIfRunning(); err != nil {
		return attachment{}, err
	}
	return c.archive("backup", ".age", mediaEncrypted, func(w io.Writer) error {
		_, err := c.Cluster.Backup(r.Context(), c.Target, w, lanyard.BackupOptions{Passphrase: in.Passphrase.text})
		return err
	})
}

// downloadSupportBundle adds the draft, since what has not been deployed may be what the trouble is about.
func (c *Console) downloadSupportBundle(r *request, _ none) (attachment, error) {
	var options lanyard.SupportBundleOptions
	// The bundle is for when things are broken, so a draft that cannot be read does not stop it.
	if draft, err := c.draft(r); err == nil && (draft.Revision == 0 || draft.Offered || !draft.Saved.IsZero()) {
		options.Proposed, _ = draft.Installation()
	}
	return c.archive("support", ".tar.gz", mediaGzip, func(w io.Writer) error {
		_, err := c.Cluster.SupportBundle(r.Context(), c.Target, w, options)
		return err
	})
}

// archive holds the file in memory until it is whole, so that a failure gives an error and never half a file.
func (c *Console) archive(kind, extension, mediaType string, write func(io.Writer) error) (attachment, error) {
	if !c.archiving.TryLock() {
		return attachment{}, refuse(http.StatusConflict, "another download is being prepared: wait until that ends")
	}
	defer c.archiving.Unlock()
	var content bytes.Buffer
	err := write(&content)
	name := fmt.Sprintf("%s-%s-%s%s", c.Target.Name, kind, time.Now().UTC().Format("2006-01-02T15-04-05"), extension)
	return attachment{name: name, mediaType: mediaType, content: content.Bytes()}, err
}
