package helm

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/limit"
)

// Helm 3's engine has no hook for counting work, so Lanyard adds calls of a [meter] to the text of each template:
//
//	{{ define "names" }}              {{ define "names" }}{{$_m:=(lookup …).meter}}
//	{{ range .list }}                 {{ range .list }}{{$_m.Turn 3 3}}
//	{{ .name }}                       {{ .name |$_m.Output}}
//	{{ repeat 3 "-" }}                {{ $_m.Repeat 3 "-" }}
//	{{ end }}{{ end }}                {{ end }}{{ end }}
//
// The additions print nothing and add no line. lookup is the one function through which a template can get a value
// from the program that renders it.
const (
	meterVariable = "$_m"
	// meterVersion is the apiVersion with which lookup returns a meter.
	meterVersion = "meter"
	// tplName is what a refusal calls the text of a tpl.
	tplName = "tpl"
	// tplTemplate runs the text that [meter.Tpl] has prepared.
	tplTemplate = "lanyard.dev/tpl"
)

// A body is text that can run many times: a whole file, a define or block, or the inside of a range.
type body struct {
	// opening is the action that starts the body. For a file it is the zero action.
	opening action
	line    int
	// cost counts each command and each byte of text once, whether or not a condition skips it. It leaves out nested bodies.
	cost limit.Cost
	// isBlank says that the body has only white space and comments. Go gives such a definition a meaning of its own.
	isBlank bool
	// usesMeter and runsTemplates are kept on the file, define or block, also for the ranges within it.
	usesMeter, runsTemplates bool
}

// A block is a construct that is open until its {{ end }}.
type block struct {
	// body is where the work inside the block is counted, and template is the file or definition that it belongs to.
	body, template *body
	// ownsBody is false for an if or a with, which only continue the body around them.
	ownsBody bool
}

// An instrumenter works out the edits for one template, action by action.
type instrumenter struct {
	name, text string
	calls      []call
	edits      []edit
	// open has the file itself, and then the blocks within it.
	open []block
	// position is the end of the last action, and line is the line there.
	position, line int
	isBroken       bool
}

// instrument returns the calls in a template that are rewritten or metered, and the edits that count the rest of its work.
// name is what a refusal calls the template. A template that cannot parse is left as it is, for Helm to report.
func instrument(name, text string) ([]call, []edit) {
	file := &body{line: 1, isBlank: true}
	in := instrumenter{name: name, text: text, line: 1, open: []block{{body: file, template: file, ownsBody: true}}}
	if !scanActions(text, in.add) || in.isBroken || len(in.open) > 1 {
		return nil, nil
	}
	in.addText(len(text))
	if strings.HasSuffix(text, "{") && file.runsTemplates {
		// The brace would run into the {{ that is added after it.
		in.edits = append(in.edits, edit{start: len(text) - 1, end: len(text), text: `{{"{"}}`})
	}
	in.closeTemplate(file, action{start: len(text)})
	return in.calls, in.edits
}

func (in *instrumenter) innermost() *block { return &in.open[len(in.open)-1] }

func (in *instrumenter) insert(at int, text string) {
	in.edits = append(in.edits, edit{start: at, end: at, text: text, blamed: at})
}

// insertAfter adds an action that trims the white space after it if a did.
func (in *instrumenter) insertAfter(a action, pipeline string) {
	if a.trimsAfter {
		pipeline += " -"
	}
	in.insert(a.end, "{{"+pipeline+"}}")
}

// insertBefore adds an action that trims the white space before it if a did.
func (in *instrumenter) insertBefore(a action, pipeline string) {
	if a.trimsBefore {
		pipeline = "- " + pipeline
	}
	in.insert(a.start, "{{"+pipeline+"}}")
}

// addText counts the plain text from the last action up to end.
func (in *instrumenter) addText(end int) {
	text := in.text[in.position:end]
	current := in.innermost().body
	current.cost.Bytes += int64(len(text))
	current.isBlank = current.isBlank && strings.TrimSpace(text) == ""
}

func (in *instrumenter) add(a action) {
	in.addText(a.start)
	in.line += strings.Count(in.text[in.position:a.end], "\n")
	in.position = a.end
	if a.isComment {
		return
	}
	outer := *in.innermost()
	if a.keyword != "define" && a.keyword != "end" {
		outer.body.cost.Steps += max(a.steps, 1)
		outer.body.isBlank = false
	}
	in.addPipeline(&a, outer)

	switch a.keyword {
	case "if", "with":
		in.open = append(in.open, block{body: outer.body, template: outer.template})
	case "range":
		outer.template.usesMeter = true
		in.open = append(in.open, block{body: &body{opening: a}, template: outer.template, ownsBody: true})
	case "define", "block":
		defined := &body{opening: a, line: in.line, isBlank: true}
		in.open = append(in.open, block{body: defined, template: defined, ownsBody: true})
	case "else":
		in.endLoop()
	case "end":
		in.closeBlock(a)
	}
}

// addPipeline counts the calls and the output of an action within a file or a definition.
func (in *instrumenter) addPipeline(a *action, within block) {
	template := within.template
	template.runsTemplates = template.runsTemplates || a.namesTemplate()
	for _, c := range a.calls {
		template.runsTemplates = template.runsTemplates || c.name == "include" || c.name == "tpl"
		if a.needsCount(in.text, c) {
			template.usesMeter = true
			in.calls = append(in.calls, c)
		}
	}
	isInLoop := within.body != template
	if !a.needsOutputCount(isInLoop) {
		return
	}
	template.usesMeter = true
	output := meterVariable + ".Output "
	// Go accepts a pipeline that ends in a |.
	if !strings.HasSuffix(strings.TrimSpace(in.text[a.start:a.pipelineEnd]), "|") {
		output = "|" + output
	}
	in.insert(a.pipelineEnd, output)
}

// endLoop ends the body of the innermost block, if that is a range. What follows a range's else belongs to the body outside.
func (in *instrumenter) endLoop() {
	current := in.innermost()
	if !current.ownsBody || current.body == current.template {
		return
	}
	loop := current.body
	in.insertAfter(loop.opening, fmt.Sprintf("%s.Turn %d %d", meterVariable, 1+loop.cost.Steps, loop.cost.Bytes))
	current.body = in.open[len(in.open)-2].body
	current.ownsBody = false
}

func (in *instrumenter) closeBlock(end action) {
	if len(in.open) == 1 {
		in.isBroken = true
		return
	}
	in.endLoop()
	if closed := in.innermost(); closed.ownsBody {
		in.closeTemplate(closed.body, end)
	}
	in.open = in.open[:len(in.open)-1]
}

// closeTemplate makes a file or a definition fetch the meter as it starts, which also charges for its body.
func (in *instrumenter) closeTemplate(template *body, end action) {
	// A call of a template this small is covered by the step that its caller is charged.
	isTrivial := !template.usesMeter && !template.runsTemplates && template.cost.Steps <= 8 && template.cost.Bytes <= 96
	if template.isBlank || isTrivial {
		return
	}
	entered := entry{cost: template.cost, nests: template.runsTemplates, place: in.name + ":" + strconv.Itoa(template.line)}
	in.insertAfter(template.opening, meterVariable+`:=(lookup "`+meterVersion+`" "" "" `+strconv.Quote(entered.encode())+").meter")
	if entered.nests {
		in.insertBefore(end, meterVariable+".Leave")
	}
}

// An entry is what a template tells the meter as it starts. It travels as the name that the template looks up.
type entry struct {
	cost limit.Cost
	// nests says that the template runs others, so it counts towards the depth and calls [meter.Leave] at its end.
	nests bool
	// place is the file and line at which the template starts.
	place string
}

func (e entry) encode() string {
	return fmt.Sprintf("%d %d %t %s", e.cost.Steps, e.cost.Bytes, e.nests, e.place)
}

func decodeEntry(text string) (entry, bool) {
	fields := strings.SplitN(text, " ", 4)
	if len(fields) < 4 {
		return entry{}, false
	}
	steps, stepsErr := strconv.ParseUint(fields[0], 10, 32)
	bytes, bytesErr := strconv.ParseUint(fields[1], 10, 32)
	decoded := entry{cost: limit.Cost{Steps: int64(steps), Bytes: int64(bytes)}, nests: fields[2] == "true", place: fields[3]}
	return decoded, stepsErr == nil && bytesErr == nil
}
