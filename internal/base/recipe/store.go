package recipe

// A StoreCopy says that the target is a copy of a secret in a store. Which store
// and which secret are in the installation's settings, beyond a recipe's reach.
type StoreCopy struct {
	Field string `json:"field"`
}

// ways counts the ways in which the recipe says to make its target.
func (r *Recipe) ways() (n int) {
	for _, present := range []bool{len(r.Keys) > 0, r.Generate != nil, r.FromStore != nil} {
		if present {
			n++
		}
	}
	return n
}
