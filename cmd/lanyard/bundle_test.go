package main

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lanyard-dev/lanyard/internal/airgap/bundle"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

func TestBundleScripts(t *testing.T) {
	source, mirror := testenv.StartRegistry(t, ""), testenv.StartRegistry(t, "")
	image, err := random.Image(100_000, 2)
	if err != nil {
		t.Fatal(err)
	}
	source.Push(t, "web:1", image)
	runScripts(t, "testdata/bundle", map[string]scriptCommand{
		// registries sets $SOURCE, which has web:1, and $MIRROR.
		"registries": func(ts *testscript.TestScript, _ bool, _ []string) {
			ts.Setenv("SOURCE", source.Host)
			ts.Setenv("MIRROR", mirror.Host)
		},
		// truncate FILE cuts off its end.
		"truncate": func(ts *testscript.TestScript, _ bool, args []string) {
			ts.Check(os.Truncate(ts.MkAbs(args[0]), 50_000))
		},
	})
}

func TestABarGivesWayToALineWhenItsImageIsDone(t *testing.T) {
	var screen strings.Builder
	bars := newBars(&screen, "pushed")
	bars.width = 80
	bars.show(bundle.Progress{Image: "web:1", Done: 1 << 20, Total: 4 << 20})
	bars.show(bundle.Progress{Image: "web:1", Done: 4 << 20, Total: 4 << 20})
	if want := "[=====               ]    1.0 MiB of 4.0 MiB    web:1\n\x1b[1A\x1b[2Kpushed web:1 (4.0 MiB)\n"; screen.String() != want {
		t.Errorf("got %q, want %q", screen.String(), want)
	}
}
