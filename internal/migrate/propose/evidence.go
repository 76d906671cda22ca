package propose

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/guess"
	"github.com/lanyard-dev/lanyard/internal/base/lazy"
)

// A suspicion is how sure it is that a value is a credential. A later one is surer.
type suspicion int

const (
	// innocent is an ordinary value.
	innocent suspicion = iota
	// doubtful stays as it is, and is listed for the user to check.
	doubtful
	// likely becomes a field if the chart works with one, and is otherwise doubtful.
	likely
	// certain becomes a field if the chart works with one, and is otherwise left out.
	certain
)

// A verdict is a suspicion, and the reason that the user is given if the value stays in app.yaml.
type verdict struct {
	suspicion suspicion
	reason    string
}

const (
	byName    = "is named like a credential"
	byLook    = "looks like a password or a token"
	byPlace   = "stands among credentials"
	byLanding = "is put into a Secret or encoded by the chart"
	byUse     = "is passed on by the chart under a credential's name"
)

// evidence is all that is known of one of the user's values, or of a part of one.
type evidence struct {
	value string
	// names are those of the candidate.
	names   []string
	naming  guess.Naming
	look    guess.Look
	landing landing
	// isDefault says that the chart comes with this value.
	isDefault bool
	// isBesideName says that a value next to it may name a Secret, as in {name: db, key: uri}.
	isBesideName bool
}

var (
	// These match the names above a value, as words.
	referencePlace = lazy.Regexp(`existing secret|secret keys\b|key (ref|mapping|name)|secret ref|value from|env from|pull secrets`)
	metadataPlace  = lazy.Regexp(`annotations|labels|tolerations|affinity|selector|volumes|volume mounts|topology`)
	secretPlace    = lazy.Regexp(`secret|\bcred|\bauth\b|secure|sensitive|password|\btokens|\bkeys`)

	// These match a value.
	objectName  = lazy.Regexp(`^[a-z][a-z0-9]{0,14}([-.][a-z0-9]{1,15})+$`)
	uuid        = lazy.Regexp(`^[0-9a-f]{8}-[0-9a-f]{4}-`)
	joinedWords = lazy.Regexp(`^[A-Za-z]+([-_.][A-Za-z]+)*$`)
	userAndWord = lazy.Regexp(`^[\w.@-]+:\S*[A-Za-z]\S*$`)
	// measure is a number, a size, a duration or an address on a network.
	measure = lazy.Regexp(`^[-\d.]{1,5}[A-Za-z%]{0,3}$|^(\d+[hms])+$|^[\d.]+[:/]\d+$|^\d+(\.\d+){2,}$`)
)

// weigh judges a value by its name, its look and what the chart does with it.
func (e evidence) weigh() verdict {
	switch {
	case e.look == guess.Unmistakable:
		return verdict{certain, byLook}
	case e.look <= guess.Published, e.isReference():
		return verdict{}
	case e.look == guess.Address:
		return e.weighAddress()
	}
	switch e.naming {
	case guess.Certain:
		return e.weighCertainName()
	case guess.Possible:
		return e.weighPossibleName()
	case guess.Identifier, guess.Harmless:
		return e.weighHarmlessName()
	default:
		return e.weighNeutralName()
	}
}

// isOpaque is true of a value that does not read as words.
func (e evidence) isOpaque() bool { return e.look >= guess.Invented }

// isObjectName is true of a name such as db-7f9c8d5b6x, however random its end.
func (e evidence) isObjectName() bool {
	return objectName().MatchString(e.value) && !uuid().MatchString(e.value)
}

func (e evidence) name() string {
	if len(e.names) == 0 {
		return ""
	}
	return words(e.names[len(e.names)-1])
}

// parent is the name above the value's own, as words.
func (e evidence) parent() string {
	if len(e.names) < 2 {
		return ""
	}
	return words(e.names[len(e.names)-2])
}

func (e evidence) isInSecret() bool { return e.landing.isConcealed || e.landing.isInSecretFile }

func (e evidence) isUnder(place *regexp.Regexp) bool {
	above := e.names[:max(len(e.names)-1, 0)]
	return place.MatchString(words(strings.Join(above, " ")))
}

// isListedAsCredential is true of the entries of a map such as passwords, whose keys are users.
func (e evidence) isListedAsCredential() bool {
	return strings.HasSuffix(e.parent(), "s") && guess.OfName(e.parent()) == guess.Certain
}

// isReference reports whether the value says where a credential is, or is a label of Kubernetes.
func (e evidence) isReference() bool {
	isNameLike := !e.isOpaque() || e.isObjectName()
	if !isNameLike || e.landing.isConcealed {
		return false
	}
	isSelector := e.isBesideName && !e.isInSecret() && (e.name() == "key" || e.namesAKey())
	if e.naming == guess.Reference || e.isUnder(referencePlace()) || isSelector {
		return true
	}
	if e.naming == guess.Certain && !e.namesAKey() {
		return false
	}
	return e.landing.namesASecret || e.isUnder(metadataPlace())
}

// namesAKey is true of `secretKey: admin-password`, which more likely says where a credential is.
func (e evidence) namesAKey() bool {
	if !strings.HasSuffix(e.name(), "key") {
		return false
	}
	isKeyLike := guess.OfName(e.value) != guess.Neutral || strings.ContainsAny(e.value, "._")
	return joinedWords().MatchString(e.value) && isKeyLike
}

// weighAddress judges a URL in which nothing looks like a token. A webhook's URL may be a credential even so.
func (e evidence) weighAddress() verdict {
	if e.naming >= guess.Possible && e.landing.isConcealed && !e.isDefault {
		return verdict{doubtful, byLanding}
	}
	return verdict{}
}

func (e evidence) weighCertainName() verdict {
	switch {
	case e.namesAKey() && e.isDefault && !e.isInSecret():
		return verdict{}
	case e.namesAKey():
		return verdict{likely, byName}
	case measure().MatchString(e.value) && strings.Contains(e.name(), "token"):
		// A small number of tokens is a count.
		return verdict{}
	}
	return verdict{certain, byName}
}

func (e evidence) weighPossibleName() verdict {
	isStockSetting := e.isDefault && e.landing.isAmongSettings
	switch {
	case e.isOpaque(), e.landing.isConcealed && !isStockSetting:
		return verdict{likely, byName}
	case e.namesAKey(), e.isDefault, measure().MatchString(e.value):
		return verdict{}
	case e.landing.naming == guess.Certain && !e.landing.isAmongSettings, e.landing.isInSecretFile:
		return verdict{likely, byName}
	}
	return verdict{doubtful, byName}
}

// weighHarmlessName lets only strong evidence overrule a name such as user or url.
func (e evidence) weighHarmlessName() verdict {
	isLogin := userAndWord().MatchString(e.value) && e.isOpaque()
	switch {
	case e.isListedAsCredential() && e.isOpaque():
		return verdict{likely, byPlace}
	case e.landing.naming == guess.Certain && e.isOpaque():
		return verdict{likely, byUse}
	case e.naming == guess.Identifier, e.isDefault:
		return verdict{}
	case e.landing.isConcealed && (isLogin || e.look == guess.Random):
		return verdict{likely, byLanding}
	case e.look == guess.Random, isLogin, e.isOpaque() && (e.landing.isConcealed || guess.MayName(e.name())):
		return verdict{doubtful, byLook}
	}
	return verdict{}
}

func (e evidence) weighNeutralName() verdict {
	isNearCredentials := e.naming == guess.Related || e.isUnder(secretPlace())
	// A word that is also written out in the open is one that the chart does not keep secret.
	isKeptSecret := e.landing.isConcealed && !e.landing.isInTheOpen && !e.isDefault
	switch {
	case measure().MatchString(e.value):
		return verdict{}
	case e.landing.naming == guess.Certain && !e.isDefault:
		return verdict{likely, byUse}
	case e.isOpaque() && e.isInSecret():
		return verdict{likely, byLanding}
	case e.isOpaque() && isNearCredentials, e.isListedAsCredential():
		return verdict{likely, byPlace}
	case e.look == guess.Random, e.isOpaque() && !e.isDefault && !e.isObjectName():
		return verdict{doubtful, byLook}
	case isKeptSecret && isNearCredentials:
		return verdict{likely, byLanding}
	case isKeptSecret && !e.landing.isAmongSettings:
		return verdict{doubtful, byLanding}
	case e.isDefault, len(e.value) < shortestWithin:
		return verdict{}
	case guess.OfName(e.parent()) >= guess.Possible:
		return verdict{doubtful, byPlace}
	case e.naming == guess.Related && e.look == guess.Ordinary && len(e.value) >= shortestSought:
		return verdict{doubtful, byName}
	}
	return verdict{}
}

// surest returns the highest suspicion of any of the candidates.
func surest(candidates []*candidate) suspicion {
	if len(candidates) == 0 {
		return innocent
	}
	return slices.MaxFunc(candidates, func(a, b *candidate) int { return int(a.suspicion - b.suspicion) }).suspicion
}
