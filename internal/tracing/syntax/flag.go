package syntax

import (
	"github.com/lanyard-dev/lanyard/internal/base/lazy"
)

// flagSyntax is --flag= followed by a text in another syntax.
func flagSyntax() definition {
	return definition{
		looksLike: func(_ markers, text string) bool { return flagName().MatchString(text) },
		read:      placer.readFlag,
	}
}

var flagName = lazy.Regexp(`^--?[\w.-]+=`)

func (p placer) readFlag(text string) []edit {
	name := flagName().FindString(text)
	value := text[len(name):]
	syntax := p.guess(value)
	if !syntax.followsFlag {
		return nil
	}
	return shifted(p.readAs(syntax, value), len(name))
}
