package recipe

import "strings"

// maxSize is the most that a Secret can hold.
const maxSize = 1 << 20

// A Refusal says that a value cannot be written so that the application reads
// it back. It never holds any part of the value, not even the character at fault.
type Refusal struct {
	// Fields are the config fields whose values were being encoded.
	Fields []string
	Reason string
	Remedy string
}

func (r *Refusal) Error() string {
	message := r.Reason + "\n  " + r.Remedy
	if len(r.Fields) == 0 {
		return message
	}
	return strings.Join(r.Fields, ", ") + ": " + message
}

func tooLarge() error {
	return &Refusal{
		Reason: "the derived value is larger than 1 MiB, the most that a Secret holds",
		Remedy: "use a shorter value, or have the application read it from a file of its own",
	}
}

func notUTF8() error {
	return &Refusal{
		Reason: "the value is not valid UTF-8, and it lands in a file that holds only text",
		Remedy: "store it as text, for example in base64",
	}
}

// cannotHold refuses a value for containing what, which describes a class of characters.
func cannotHold(place, what string) error {
	return &Refusal{
		Reason: "the value lands in " + place + ", which cannot safely hold " + what,
		Remedy: "use a value without these",
	}
}
