package syntax

import (
	"github.com/lanyard-dev/lanyard/internal/base/lazy"
)

// goMySQLSyntax is the connection string of Go's MySQL driver.
func goMySQLSyntax() definition {
	return definition{
		looksLike: func(_ markers, text string) bool { return goMySQL().MatchString(text) },
		read:      placer.readGoMySQL,
	}
}

// goMySQL captures the password in user:password@tcp(host)/database.
var goMySQL = lazy.Regexp(`^[\w.-]*:(\w+)@(?:tcp[46]?|unix)?\([^()\s]*\)/[^/\s]*\n?$`)

// readGoMySQL pastes the password. The driver cuts at the last / and the last @ before it, and unescapes nothing.
func (p placer) readGoMySQL(text string) []edit {
	at := goMySQL().FindStringSubmatchIndex(text)
	password := span{at[2], at[3]}
	return shifted(p.paste(password.of(text)), password.start)
}
