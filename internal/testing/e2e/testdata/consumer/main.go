// This program is built in a module of its own, and renders the Installation that it is given.
package main

import (
	"context"
	"log"
	"os"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/render"
)

func main() {
	installation, err := lanyard.Load(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	result, err := installation.Render(context.Background(), render.Options{NoInline: true})
	if err != nil {
		log.Fatal(err)
	}
	if err := result.WriteYAML(os.Stdout); err != nil {
		log.Fatal(err)
	}
}
