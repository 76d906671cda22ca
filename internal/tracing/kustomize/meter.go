package kustomize

import (
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

const (
	// stepsPerFile is the work of finding and checking a file.
	stepsPerFile = 200
	// stepsPerKustomization is the work of setting up the transformers, which kustomize does for each base.
	stepsPerKustomization = 3000
	// bytesPerCopy is what one copy of a value is taken to cost. Its real size is not known before the patch runs.
	bytesPerCopy = 16 << 10
	// maxCopies keeps the count from overflowing. It is far more than any budget allows.
	maxCopies = 1 << 32
)

// A meter charges a build for the files that it reads. Kustomize has no other hook, so the cost is estimated from them.
// A base that is reached by several paths is read, and so charged, once for each.
type meter struct {
	budget  *limit.Budget
	objects int64
}

func (m *meter) chargeFile(name, text string) error {
	cost := limit.ParseCost(text)
	if isKustomizationFile(name) {
		cost.Steps += stepsPerKustomization
	}
	// Kustomize compares each object with all that it has already.
	added := int64(strings.Count(text, "apiVersion"))
	cost.Steps += stepsPerFile + added*(m.objects+added/2)/4
	m.objects += added
	if err := m.budget.Charge(cost); err != nil {
		return err
	}
	if !mayHaveCopy(text) {
		return nil
	}
	return m.budget.Charge(copyCost(operationsInText(text)))
}

func mayHaveCopy(text string) bool {
	return strings.Contains(text, "copy") && strings.Contains(text, "from")
}

// operationsInText returns the operations of the JSON patches in a file, which may be a patch or hold patches as text.
func operationsInText(text string) []any {
	documents, _ := yamldoc.ParseAll("", []byte(text)) // Kustomize reports a file that does not parse.
	var operations []any
	for _, document := range documents {
		if document.Kind() == yamldoc.List {
			list, _ := document.Value().([]any)
			operations = append(operations, list...)
			continue
		}
		for _, patch := range scalarsIn(document, "", isPatchField) {
			operations = append(operations, operationsInText(patch)...)
		}
	}
	return operations
}

// copyCost estimates what the copy operations of a JSON patch make. Copying a value that holds earlier copies
// copies those too, so a few dozen operations can double an object until it fills the memory.
func copyCost(operations []any) limit.Cost {
	type destination struct {
		path   string
		copies int64
	}
	var (
		destinations []destination
		total        int64
	)
	for _, operation := range operations {
		if !slices.Contains([]string{"copy", "move"}, manifest.Get[string](operation, "op")) {
			continue
		}
		from := manifest.Get[string](operation, "from")
		copies := int64(1)
		for _, earlier := range destinations {
			if overlaps(from, earlier.path) {
				copies += earlier.copies
			}
		}
		total += copies
		if total > maxCopies {
			break
		}
		destinations = append(destinations, destination{path: manifest.Get[string](operation, "path"), copies: copies})
	}
	return limit.Cost{Bytes: min(total, maxCopies) * bytesPerCopy}
}

// overlaps reports whether one of two JSON pointers is the other, or leads into it.
func overlaps(a, b string) bool {
	return strings.HasPrefix(a+"/", b+"/") || strings.HasPrefix(b+"/", a+"/")
}
