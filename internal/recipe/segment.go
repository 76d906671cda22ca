package recipe

// A Segment is one piece of a derived value. It is exactly one of three
// things: literal text, a key of a Secret, or a group of further segments.
// The last two are passed through Encodings, innermost first.
type Segment struct {
	Text string `json:"text,omitempty"`
	// Bytes stands in for Text where the literal is not UTF-8, which JSON cannot hold.
	Bytes []byte `json:"bytes,omitempty"`

	// Field is the config field that the Secret serves. It is used only in
	// messages, and is empty for a chart-made value.
	Field  string `json:"field,omitempty"`
	Secret string `json:"secret,omitempty"`
	Key    string `json:"key,omitempty"`

	Segments []Segment `json:"segments,omitempty"`

	Encodings []Encoding `json:"encodings,omitempty"`
}
