package syntax_test

import (
	"encoding/base64"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/url"
	"os/exec"
	"strings"

	"github.com/joho/godotenv"
	"github.com/lib/pq"
	"github.com/magiconair/properties"
	"github.com/pelletier/go-toml/v2"
	yamlv2 "go.yaml.in/yaml/v2"
	yamlv3 "go.yaml.in/yaml/v3"
	"gopkg.in/ini.v1"
)

// A parser returns the string under the key k, as an application would read it.
// Files also hold `z: end`, to show that the value did not spill over.
type parser func(text string) (string, error)

func through(parsers ...parser) parser {
	return func(text string) (_ string, err error) {
		for _, parse := range parsers {
			if text, err = parse(text); err != nil {
				return "", err
			}
		}
		return text, nil
	}
}

func agreeing(first, second parser) parser {
	return func(text string) (string, error) {
		a, err := first(text)
		if err != nil {
			return "", err
		}
		if b, err := second(text); err != nil || a != b {
			return "", fmt.Errorf("one parser read %q, another %q (error: %v)", a, b, err)
		}
		return a, nil
	}
}

func pick[V any](document map[string]V, err error) (string, error) {
	if err != nil {
		return "", err
	}
	value, isString := any(document["k"]).(string)
	if !isString || any(document["z"]) != "end" {
		return "", fmt.Errorf("read %#v", document)
	}
	return value, nil
}

func unmarshalling(unmarshal func([]byte, any) error) parser {
	return func(text string) (string, error) {
		var document map[string]any
		err := unmarshal([]byte(text), &document)
		return pick(document, err)
	}
}

func fromJSON(text string) (string, error) { return unmarshalling(json.Unmarshal)(text) }

func fromTOML(text string) (string, error) { return unmarshalling(toml.Unmarshal)(text) }

func fromYAML(text string) (string, error) {
	return agreeing(unmarshalling(yamlv2.Unmarshal), unmarshalling(yamlv3.Unmarshal))(text)
}

func fromINI(text string) (string, error) {
	file, err := ini.Load([]byte(text))
	if err != nil {
		return "", err
	}
	section := file.Section("s")
	return pick(map[string]string{"k": section.Key("k").String(), "z": section.Key("z").String()}, nil)
}

func fromProperties(text string) (string, error) {
	file, err := properties.Load([]byte(text), properties.ISO_8859_1)
	if err != nil {
		return "", err
	}
	return pick(file.Map(), nil)
}

func fromDotenv(text string) (string, error) {
	sourced := func(text string) (string, error) { return fromShell(text + "\nprintf %s \"$k\"") }
	return agreeing(func(text string) (string, error) { return pick(godotenv.Unmarshal(text)) }, sourced)(text)
}

func fromXML(text string) (string, error) {
	var document struct {
		Attribute string `xml:"k,attr"`
		Element   string `xml:"k"`
		Z         string `xml:"z"`
	}
	err := xml.Unmarshal([]byte(text), &document)
	return pick(map[string]string{"k": document.Attribute + document.Element, "z": document.Z}, err)
}

// fromShell returns what the script prints.
func fromShell(script string) (string, error) {
	command := exec.Command("sh")
	command.Stdin = strings.NewReader(script)
	output, err := command.Output()
	return string(output), err
}

func fromURL(part func(*url.URL) string) parser {
	return func(text string) (string, error) {
		parsed, err := url.Parse(text)
		if err != nil {
			return "", err
		}
		return part(parsed), nil
	}
}

func urlPassword(text string) (string, error) {
	return fromURL(func(u *url.URL) string { password, _ := u.User.Password(); return password })(text)
}

func fromBase64(text string) (string, error) {
	decoded, err := base64.StdEncoding.DecodeString(text)
	return string(decoded), err
}

func between(prefix, suffix string) parser {
	return func(text string) (string, error) {
		rest, hasPrefix := strings.CutPrefix(text, prefix)
		rest, hasSuffix := strings.CutSuffix(rest, suffix)
		if !hasPrefix || !hasSuffix {
			return "", fmt.Errorf("%q is not between %q and %q", text, prefix, suffix)
		}
		return rest, nil
	}
}

func fromLibpq(text string) (string, error) {
	config, err := pq.NewConfig(text)
	return pick(map[string]string{"k": config.Password, "z": config.Database}, err)
}
