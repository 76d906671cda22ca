package helm

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
)

const (
	// maxOutput is several times what the charts with the largest CRDs write.
	maxOutput = 32 << 20
	maxCount  = 1_000_000
)

func checkOutput(rendered map[string]string) error {
	size := 0
	for _, text := range rendered {
		size += len(text)
	}
	if size > maxOutput {
		return fmt.Errorf("the chart's templates write more than %d MiB\nlook for a loop that runs away, or split the chart", maxOutput>>20)
	}
	return nil
}

// guarded passes the functions that take a count through guards. One call
// of these can take all memory before anything else has the chance to run.
func guarded() map[string]replacement {
	through := func(name string) replacement { return replacement{"list", `include "lanyard.dev/` + name + `"`} }
	return map[string]replacement{
		"repeat": through("repeat"), "indent": through("indent"), "nindent": through("nindent"),
		// A template gives only text, so this guard gives back the count.
		"until": {"list", through("until").pipe + " | atoi | until"},
	}
}

// guards are templates that take a list of a function's arguments, and call it unless the result would be too large.
func guards() *chart.File {
	const (
		guard = `{{define "lanyard.dev/%[1]s"}}{{if gt (mulf (first .) (%[2]s)) %[3]d.0}}{{fail "%[1]s would write more than %[4]d MiB"}}{{end}}{{%[1]s (first .) (last .)}}{{end}}`
		lines = `splitList "\n" (last .) | len`
		until = `{{define "lanyard.dev/until"}}{{if or (gt (first .) %d) (lt (first .) -%[1]d)}}{{fail "until would count past %[1]d"}}{{end}}{{first .}}{{end}}`
	)
	text := fmt.Appendf(nil, until, maxCount)
	for name, copied := range map[string]string{"repeat": "last . | len", "indent": lines, "nindent": lines} {
		text = fmt.Appendf(text, guard, name, copied, maxOutput, maxOutput>>20)
	}
	return &chart.File{Name: "templates/_lanyard.dev.tpl", Data: text}
}

// needsGuard spares the usual `nindent 4` one, and a count such as 3.0, which a list would hold as a float.
func needsGuard(name, arguments string) bool {
	first := strings.TrimLeft(arguments, " ")
	first = first[:max(strings.IndexAny(first, " \t\r\n)|}"), 0)]
	if count, err := strconv.Atoi(first); err == nil {
		return name == "repeat" || count < 0 || count >= 100
	}
	count, err := strconv.ParseFloat(first, 64)
	return err != nil || math.Abs(count) > maxCount
}
