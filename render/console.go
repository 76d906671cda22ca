package render

import "github.com/lanyard-dev/lanyard/internal/problem"

func (r *run) addConsole() error {
	if !r.in.Installation.Console.Enabled {
		return nil
	}
	return problem.New(r.in.Installation.At("console"), "console", "this version of Lanyard has no console", "remove it")
}
