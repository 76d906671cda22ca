package limit

import (
	"context"
	"strings"
)

// A Cost is an amount of work.
type Cost struct {
	// Steps stand for time. One step is about as much work as one call in a template.
	Steps int64
	// Bytes stand for memory. They count all that is made, whether or not it is kept.
	Bytes int64
}

// A Budget counts the work of one render, or of parsing one input. It is for one goroutine.
type Budget struct {
	ctx    context.Context
	limits settings
	// invalid reports an environment variable that is not a limit.
	invalid error
	used    Cost
}

// NewBudget returns an unused budget, which also ends when ctx does.
// If an environment variable is not valid, every charge fails.
func NewBudget(ctx context.Context) *Budget {
	limits, err := readSettings()
	return &Budget{ctx: ctx, limits: limits, invalid: err}
}

// Charge counts work, if possible before it is done. An error means that the work must stop.
func (b *Budget) Charge(cost Cost) error {
	b.used.Steps += cost.Steps
	b.used.Bytes += cost.Bytes
	switch {
	case b.invalid != nil:
		return b.invalid
	case b.BytesLeft() < 0:
		return exceededSetting(b.limits.mebibytes, "MiB of memory", MebibytesVariable)
	case float64(b.used.Steps) > b.limits.steps:
		return exceededSetting(b.limits.steps, "steps", StepsVariable)
	}
	return b.ctx.Err()
}

// Used returns all that has been charged.
func (b *Budget) Used() Cost { return b.used }

// BytesLeft returns how many more bytes may be charged.
func (b *Budget) BytesLeft() int64 {
	const unlimited = 1 << 50 // A larger setting could overflow.
	return int64(min(b.limits.mebibytes*(1<<20), unlimited)) - b.used.Bytes
}

// Check reports whether work whose cost is known beforehand fits into a budget of its own.
func Check(ctx context.Context, cost Cost) error { return NewBudget(ctx).Charge(cost) }

// bytesPerValue is about what a parser allocates for a value, or for a key with its value.
const bytesPerValue = 160

// ParseCost estimates the cost of parsing YAML or JSON, without its aliases, from the marks that can start a value.
func ParseCost(text string) Cost {
	var values int64
	for _, mark := range []string{",", ":", "[", "{", "-", "?"} {
		values += int64(strings.Count(text, mark))
	}
	return Cost{Steps: values, Bytes: int64(len(text)) + values*bytesPerValue}
}
