package bind

import (
	"strings"
)

// identity is what the credential at p is known by if it has no keptAs: its oldest path, without "config.".
func (p place) identity() string {
	oldest := p.name
	if len(p.former) > 0 {
		oldest = p.former[0]
	}
	return strings.TrimPrefix(oldest, "config.")
}

// checkIdentities keeps two credentials from sharing one of Lanyard's Secrets.
func (b *binder) checkIdentities() {
	known := map[string]*Credential{}
	for _, c := range b.config.Credentials {
		other := known[c.Identity()]
		if other != nil && c.KeptAs+other.KeptAs != "" {
			b.problems.Add(c.At, c.Path, "would share its value with "+other.Path+", as both are kept as "+c.Identity(),
				"give the newer of the two a keptAs that nothing else has")
		}
		known[c.Identity()] = c
	}
}
