package problem

// Findings are the result of a check. Problems stop a command, and Warnings do not.
type Findings struct {
	Problems List
	Warnings List
}

// Add appends what another check has found.
func (f *Findings) Add(more Findings) {
	f.Problems.Append(more.Problems...)
	f.Warnings.Append(more.Warnings...)
}
