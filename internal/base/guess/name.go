// Package guess says what a name, a value or a stretch of text suggests about being a credential.
// Each answer is one piece of evidence. The caller weighs them, since it knows what a wrong guess costs.
package guess

import (
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
)

// A Naming is what a name says about the value that it names. A later one is more suspect.
type Naming int

const (
	// Identifier names a value that is public although it may look random, such as a digest or a client's ID.
	Identifier Naming = iota
	// Harmless names an ordinary setting, such as a port or a user.
	Harmless
	// Reference names a Secret or one of its keys, as existingSecret does.
	Reference
	// Neutral says nothing either way.
	Neutral
	// Related has to do with credentials, as auth and tokenForBackups do.
	Related
	// Possible is used both for credentials and for other things, as secret and key are.
	Possible
	// Certain is used for credentials alone, as password is.
	Certain
)

// These match a name as lowercase words, joined by spaces.
var (
	certainName = lazy.Regexp(`\b(password|(ht)?passwd|passphrase|passcode|pass|pwd?|psk|masterauth|token|docker ?config( ?json)?|secret id|` +
		`(client|shared|cookie|session|signing|webhook|jwt|access|api|app|consumer|hmac|encryption|access key) secret|` +
		`(secret|secret access|private|priv|api|app|application|encryption|signing|license|licence|master|auth|account|shared|` +
		`hmac|fernet|routing|integration|subscription|unseal) key)s?$`)
	possibleName = lazy.Regexp(`\b(secret|key|salt|pepper|dsn|credential|cred|authorization|bearer|pat|access key id|` +
		`kube ?config|keytab|(api|hook|webhook) ur[li]|webhook|conn(ection)? ?str(ing)?)s?$`)
	relatedName = lazy.Regexp(`\b(password|passwd|passphrase|token|secret|secure|credential|cred|auth|api key|` +
		`licen[sc]e|pin|seed|cookie|jwt|hmac|sensitive|community)s?\b`)
	referenceName = lazy.Regexp(`\bexisting\b.*\b(secret|key)s?$|\b(secret|key) (ref|name)s?$|` +
		`\b(pull|tls|cert|certificate|ca|from|create|use) secrets?$|\b(password|token|user|username|topology|label)( secret)? key$|\bsecret keys$`)
	identifierName = lazy.Regexp(`\b(id|uid|uuid|guid|name|namespace|tag|image|repository|digest|checksum|sha|sha\d+|sum|fingerprint|` +
		`thumbprint|commit|revision|ref|version|arn|bucket|tenant|issuer|audience|cert|certificate|crt|ca|ca bundle|cipher|suite|` +
		`(public|pub|site|publishable|authorized|known host) key|known host|regex|regexp|pattern|expr|format|class)s?$|^checksum\b`)
	harmlessName = lazy.Regexp(`\b(type|kind|user|username|login|host|hostname|server|address|addr|domain|port|region|zone|` +
		`endpoint|url|uri|path|file|filename|dir|directory|mode|method|provider|policy|registry|database|db|schema|enabled|email|` +
		`from|to|channel|level|size|length|ttl|timeout|interval|duration|lifetime|expiry|expiration|algorithm|mechanism|protocol|` +
		`scheme|scope|role|group|prefix|suffix|dn|filter|attribute|claim|driver|backend|env|var|command|description|title)s?$|` +
		`\b(fastcgi|uwsgi|scgi|grpc) pass$`)
)

// OfName judges a key, a variable or a flag, however it is spelled: bindPW, BIND_PW and --bindpw are alike.
func OfName(name string) Naming {
	words := WithoutForm(Words(name))
	text := strings.Join(words, " ")
	isQuantity := len(words) > 1 && slices.Contains([]string{"max", "min", "num"}, words[0])
	switch {
	case referenceName().MatchString(text):
		return Reference
	case identifierName().MatchString(text) && !identifierThatLogsIn().MatchString(text):
		return Identifier
	case isQuantity, harmlessName().MatchString(text) && !possibleName().MatchString(text):
		return Harmless
	case certainName().MatchString(text):
		return Certain
	case possibleName().MatchString(text):
		return Possible
	case relatedName().MatchString(text):
		return Related
	}
	return Neutral
}

// MayName reports whether a name mentions a password, a secret, a token or a key.
// It is quick, and spares a caller with thousands of names the work of [OfName] for most of them.
func MayName(name string) bool {
	name = strings.ToLower(name)
	stems := [...]string{"pass", "pw", "secret", "token", "key"}
	return slices.ContainsFunc(stems[:], func(stem string) bool { return strings.Contains(name, stem) })
}

// identifierThatLogsIn is an ID that is a credential, or half of one.
var identifierThatLogsIn = lazy.Regexp(`\b(secret|access key) id$`)
