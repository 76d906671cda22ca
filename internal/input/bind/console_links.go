package bind

import (
	"fmt"
	"net/url"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// CheckLinks type-checks the expressions of an Application's links.
func (d *Declaration) CheckLinks(app *config.Application) error {
	var problems problem.List
	for i, link := range app.Links {
		at := app.At("links", fmt.Sprint(i))
		field := fmt.Sprintf("links[%d]", i)
		_, err := d.Env.CheckCondition(link.When, at, field+".when")
		problems.AddError(at, field, err)
		summary, err := d.Env.Check(yamldoc.FromValue(link.URL, at), field+".url")
		problems.AddError(at, field, err)
		if summary.Credential {
			problems.Add(at, field+".url", "this would show a credential on the dashboard", "build the address from plain fields")
		}
	}
	return problems.Err()
}

// Links evaluates the declared links. It leaves out those whose conditions do not hold, and those that are no web address.
func (d *Declaration) Links(c *Config, declared []config.Link) []config.Link {
	in := c.plainScope(d.Env)
	links := []config.Link{}
	for _, link := range declared {
		// A link that reads an absent field is left out, like any key.
		holds, _ := in.Holds(link.When, problem.Position{}, "")
		address, _ := in.Text(link.URL, problem.Position{}, "")
		if holds && isWebAddress(address) {
			links = append(links, config.Link{Title: link.Title, URL: address})
		}
	}
	return links
}

// isWebAddress is false for any other scheme, which a browser might run as a script.
func isWebAddress(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}
