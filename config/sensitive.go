package config

import (
	"encoding/json"
	"fmt"
	"io"
)

const redacted = "[redacted]"

// Sensitive holds a credential's value. It prints and marshals as "[redacted]".
type Sensitive struct {
	// value is a pointer, so that only an address shows where fmt does not call Format.
	// That happens when a Sensitive is in an unexported field of another struct.
	value *string
}

// NewSensitive wraps a value.
func NewSensitive(value string) Sensitive { return Sensitive{value: &value} }

// Reveal returns the value.
func (s Sensitive) Reveal() string {
	if s.value == nil {
		return ""
	}
	return *s.value
}

// Format implements fmt.Formatter, for every verb.
func (Sensitive) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, redacted) }

// MarshalJSON implements json.Marshaler.
func (Sensitive) MarshalJSON() ([]byte, error) { return json.Marshal(redacted) }
