package guess

import (
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
)

var (
	anyURL = lazy.Regexp(`[A-Za-z][\w+.-]*://` + urlCharacters + `+`)
	// protocol is a scheme without its variant, as mongodb is of mongodb+srv.
	protocol = lazy.Regexp(`^\w+`)
	// nextURL is where one address ends in a list of them.
	nextURL = lazy.Regexp(`[,;][A-Za-z][\w+.-]*://`)
	// login has the user and the password as its groups. People leave an @ in either unencoded, so the last @ ends them.
	login = lazy.Regexp(`^[^/]+//([^/:?]*)(?::([^/]*))?@`)
	// loginWithSlash is for a password with a / in it, which is not valid but which some clients accept.
	loginWithSlash = lazy.Regexp(`^[^/]+//([^/:?]*):(.*)@`)
	// portAndPath is what would be taken for a password in a URL that has an @ in its path.
	portAndPath = lazy.Regexp(`^\d+[/?,]`)
	// signature is a parameter that grants access, although its name means other things outside a URL.
	signature = lazy.Regexp(`(?i)[?&](sig|(?:x-amz-|x-goog-)?signature|code|key|auth)=([^&#]{8,})`)
)

// inURLs finds the logins and signatures in URLs, and the URLs that are credentials as a whole.
func inURLs(text string) []Part {
	var parts []Part
	separated := nextURL().ReplaceAllStringFunc(text, func(next string) string { return " " + next[1:] })
	for _, match := range anyURL().FindAllStringIndex(separated, -1) {
		url := strings.TrimRight(text[match[0]:match[1]], ",;)]")
		parts = append(parts, movedBy(match[0], inURL(url))...)
	}
	return parts
}

func inURL(url string) []Part {
	parts := inLogin(url)
	for _, match := range signature().FindAllStringSubmatchIndex(url, -1) {
		if OfValue(url[match[4]:match[5]]) >= Invented {
			parts = append(parts, Part{Start: match[4], End: match[5], Name: url[match[2]:match[3]], Naming: Certain, IsInURL: true})
		}
	}
	switch OfValue(url) {
	case Unmistakable:
		parts = append(parts, Part{End: len(url), Name: "webhook url", Naming: Certain})
	case Random, Invented:
		parts = append(parts, Part{End: len(url), Name: "url", Naming: Harmless})
	}
	return parts
}

func inLogin(url string) []Part {
	match := login().FindStringSubmatchIndex(url)
	if match == nil {
		match = loginWithSlash().FindStringSubmatchIndex(url)
	}
	if match == nil {
		return nil
	}
	user := url[match[2]:match[3]]
	password := ""
	if match[4] >= 0 {
		password = url[match[4]:match[5]]
	}
	// Git hosts take a token in the user's place, with no password or with a fixed one.
	isTokenAlone := password == "" || password == "x-oauth-basic" || password == "x"
	look := OfValue(user)
	owner := protocol().FindString(url)
	if strings.HasPrefix(owner, "http") {
		owner = asOwner(user)
	}
	switch {
	case isTokenAlone && look >= Invented:
		return []Part{{Start: match[2], End: match[3], Name: "token", Owner: owner, Naming: Certain, IsInURL: true}}
	case password == "" || portAndPath().MatchString(password):
		return nil
	}
	parts := []Part{{Start: match[4], End: match[5], Name: "password", Owner: owner, Naming: Certain, IsInURL: true}}
	if look >= Random {
		parts = append(parts, Part{Start: match[2], End: match[3], Name: "user", Naming: Related, IsInURL: true})
	}
	return parts
}
