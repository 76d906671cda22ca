package render

import "fmt"

// Format implements fmt.Formatter. It leaves out the objects and the inputs, which fmt would
// otherwise print by reflection under a verb that does not suit them, such as %s.
func (r Result) Format(f fmt.State, verb rune) {
	type account Result
	r.objects = nil
	r.inputs = nil
	_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), account(r))
}
