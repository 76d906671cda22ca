package propose

import (
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/guess"
	"github.com/lanyard-dev/lanyard/internal/base/lazy"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
)

// A landing is what the chart does with a value, going by where its text turns up in the output.
type landing struct {
	// isConcealed says that it is the whole of a Secret's key, or that the chart encodes it in base64.
	isConcealed bool
	// isAmongSettings says that the Secret has so many keys that it must hold ordinary settings too.
	isAmongSettings bool
	// isInSecretFile says that it is within a longer text in a Secret.
	isInSecretFile bool
	// isInTheOpen says that it is a whole value in an object that is no Secret.
	isInTheOpen bool
	// namesASecret says that an object refers to a Secret or to a key by it.
	namesASecret bool
	// naming is that of the most suspect key, variable or setting that holds it.
	naming guess.Naming
}

// landings know where the values of one render have gone.
type landings struct {
	whole       map[string]landing
	secretFiles []string
	// encoded are the texts that the output holds in base64, apart from the data of Secrets.
	encoded []string
}

const (
	// mostCredentialKeys is the most keys that a Secret is taken to have for credentials alone.
	mostCredentialKeys = 20
	// shortestWithin is the shortest value that is not within another text by chance.
	shortestWithin = 6
)

var base64Run = lazy.Regexp(`[A-Za-z0-9+/]{8,}={0,2}`)

// landingsOf reads a render that was given the user's own values.
func landingsOf(base *trial) *landings {
	l := &landings{whole: map[string]landing{}}
	objects, _ := base.Objects() // It has rendered.
	for _, o := range objects {
		object := &manifest.Object{Content: o.Object}
		if secret, isSecret := secretIn(o); isSecret {
			l.addSecret(secret.Name, textsOf(secret))
		} else if !object.IsCRD() {
			l.addObject(object)
		}
	}
	return l
}

func (l *landings) note(value string, change func(*landing)) {
	value = strings.TrimSpace(value)
	found := l.whole[value]
	change(&found)
	l.whole[value] = found
}

func (l *landings) noteNaming(value string, naming guess.Naming) {
	l.note(value, func(found *landing) { found.naming = max(found.naming, naming) })
}

func (l *landings) addSecret(name string, texts map[string]string) {
	l.note(name, func(found *landing) { found.namesASecret = true })
	for key, text := range texts {
		l.note(text, func(found *landing) {
			found.isConcealed = true
			found.isAmongSettings = len(texts) > mostCredentialKeys
		})
		l.noteNaming(text, guess.OfName(key))
		l.secretFiles = append(l.secretFiles, text)
		l.addText(text)
	}
}

func (l *landings) addObject(o *manifest.Object) {
	// Rewrite is used for its walk, so each leaf is returned as it is.
	manifest.Rewrite(o.Content, nil, func(leaf any, path manifest.Path) any {
		if text, isText := leaf.(string); isText {
			l.note(text, func(found *landing) {
				found.isInTheOpen = true
				found.namesASecret = found.namesASecret || refersToSecret(path)
			})
			l.addText(text)
		}
		return leaf
	})
	if o.Is(podspec.ConfigMap) {
		for key, text := range o.Data() {
			l.noteNaming(manifest.Get[string](text), guess.OfName(key))
		}
	}
	for _, pod := range podspec.Pods(o) {
		for _, container := range pod.Containers() {
			for _, entry := range manifest.Maps(container, "env") {
				l.noteNaming(manifest.Get[string](entry, "value"), guess.OfName(manifest.Get[string](entry, "name")))
			}
		}
	}
}

// refersToSecret is true of paths such as secretKeyRef.key, imagePullSecrets[0].name and tls[0].secretName.
func refersToSecret(path manifest.Path) bool {
	last := strings.ToLower(path.FromEnd(0))
	above := strings.ToLower(path.FromEnd(1) + path.FromEnd(2))
	return strings.HasSuffix(last, "secretname") || (last == "name" || last == "key") && strings.Contains(above, "secret")
}

// addText notes the settings within a text, and what it holds in base64.
func (l *landings) addText(text string) {
	if strings.ContainsAny(text, " \n=:") {
		for _, part := range guess.Parts(text) {
			l.noteNaming(text[part.Start:part.End], part.Naming)
		}
	}
	for _, run := range base64Run().FindAllString(text, -1) {
		if decoded, isEncoded := guess.FromBase64(run); isEncoded {
			l.encoded = append(l.encoded, decoded)
		}
	}
}

// of returns what the chart does with a value. Without a render nothing is known.
func (l *landings) of(value string) landing {
	if l == nil {
		return landing{}
	}
	value = strings.TrimSpace(value)
	found, isWhole := l.whole[value]
	if decoded, isEncoded := guess.FromBase64(value); isEncoded && !isWhole {
		// The chart has put the value into a Secret's data as it is.
		found = l.whole[strings.TrimSpace(decoded)]
	}
	if len(value) >= shortestWithin {
		isLastPart := func(text string) bool { return text == value || strings.HasSuffix(text, ":"+value) }
		holdsIt := func(text string) bool { return strings.Contains(text, value) }
		found.isConcealed = found.isConcealed || slices.ContainsFunc(l.encoded, isLastPart)
		found.isInSecretFile = slices.ContainsFunc(l.secretFiles, holdsIt) || slices.ContainsFunc(l.encoded, holdsIt)
	}
	return found
}
