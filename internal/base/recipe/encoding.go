package recipe

import "fmt"

// An Encoding names a function from bytes to bytes. The names are stored in
// recipes, so the meaning of one never changes.
type Encoding string

// Transformations that a chart or an expression asks for.
const (
	Base64 Encoding = "base64"
	SHA1   Encoding = "sha1"
	SHA256 Encoding = "sha256"
	SHA512 Encoding = "sha512"
	Bcrypt Encoding = "bcrypt"
	URL    Encoding = "url"
	// Chomp drops the line breaks at the end of a value, as a block of YAML does before it adds its own.
	Chomp Encoding = "chomp"

	DockerServer   Encoding = "docker-server"
	DockerUsername Encoding = "docker-username"
	DockerPassword Encoding = "docker-password"
)

// Escapes for a value that is one part of a scalar. They leave the quotes around it to the literals.
const (
	JSON         Encoding = "json"          // inside a JSON string
	YAMLDouble   Encoding = "yaml-double"   // inside "…"
	TOMLBasic    Encoding = "toml-basic"    // inside "…" or """…"""
	Properties   Encoding = "properties"    // in the value of a Java property
	XML          Encoding = "xml"           // in text or an attribute
	XMLCDATA     Encoding = "xml-cdata"     // inside <![CDATA[…]]>
	LibpqSingle  Encoding = "libpq-single"  // inside '…' in a PostgreSQL connection string
	ShellWord    Encoding = "shell-word"    // in an unquoted word
	ShellSingle  Encoding = "shell-single"  // inside '…'
	ShellDouble  Encoding = "shell-double"  // inside "…"
	ShellHeredoc Encoding = "shell-heredoc" // in a here-document whose delimiter is not quoted
)

// Guards for places that have no escapes. They pass a value unchanged or refuse it.
const (
	Safe         Encoding = "safe"          // anywhere
	Word         Encoding = "word"          // alone between separators, in any syntax
	Quoted       Encoding = "quoted"        // inside quotes, in any syntax
	SingleLine   Encoding = "single-line"   // where only the end of a line has meaning
	INI          Encoding = "ini"           // in a value of any INI dialect
	GoINISingle  Encoding = "go-ini-single" // inside '…'
	GoINIRaw     Encoding = "go-ini-raw"    // inside """…""" or backticks
	DotenvBare   Encoding = "dotenv-bare"   // in an unquoted value
	DotenvSingle Encoding = "dotenv-single" // inside '…'
	DotenvDouble Encoding = "dotenv-double" // inside "…"
)

// Writers of a whole scalar, which see all of it because its content decides
// the quotes. Each keeps the style that it is named for where it can. See also YAMLBlock.
const (
	YAMLPlain   Encoding = "yaml-plain"    // unquoted
	YAMLSingle  Encoding = "yaml-single"   // '…'
	TOMLLiteral Encoding = "toml-literal"  // '…'
	TOMLTriple  Encoding = "toml-triple"   // '''…'''
	TOMLBlock   Encoding = "toml-block"    // '''…''' with a line break after the opening quotes
	GoINI       Encoding = "go-ini"        // unquoted
	GoINIDouble Encoding = "go-ini-double" // "…"
	Dotenv      Encoding = "dotenv"        // unquoted
	Libpq       Encoding = "libpq"         // unquoted
)

// Apply returns value in the encoding. A value that the encoding cannot hold
// yields a *Refusal.
func (e Encoding) Apply(value []byte) ([]byte, error) {
	encode := e.encoder()
	if encode == nil {
		return nil, fmt.Errorf("unknown encoding %q", e)
	}
	if len(value) > maxSize {
		return nil, tooLarge()
	}
	encoded, err := encode(string(value))
	if err != nil {
		return nil, err
	}
	if len(encoded) > maxSize {
		return nil, tooLarge()
	}
	return []byte(encoded), nil
}

type encoder func(value string) (string, error)

// encoder returns nil for an unknown name.
func (e Encoding) encoder() encoder {
	switch e {
	case Base64:
		return encodeBase64
	case SHA1:
		return hashSHA1
	case SHA256:
		return hashSHA256
	case SHA512:
		return hashSHA512
	case Bcrypt:
		return hashBcrypt
	case URL:
		return escapeURL
	case Chomp:
		return chomp
	case DockerServer:
		return dockerServer
	case DockerUsername:
		return dockerUsername
	case DockerPassword:
		return dockerPassword
	case JSON, YAMLDouble:
		return escapeQuoted
	case YAMLPlain:
		return writeYAMLPlain
	case YAMLSingle:
		return writeYAMLSingle
	case TOMLBasic:
		return escapeTOML
	case TOMLLiteral:
		return writeTOMLLiteral
	case TOMLTriple:
		return writeTOMLTriple
	case TOMLBlock:
		return writeTOMLBlock
	case Properties:
		return escapeProperty
	case XML:
		return escapeXML
	case XMLCDATA:
		return escapeCDATA
	case Libpq:
		return writeLibpq
	case LibpqSingle:
		return escapeLibpq
	case ShellWord:
		return escapeShellWord
	case ShellSingle:
		return escapeShellSingle
	case ShellDouble:
		return escapeShellDouble
	case ShellHeredoc:
		return escapeHeredoc
	case Safe:
		return guardSafe
	case Word:
		return guardWord
	case Quoted:
		return guardQuoted
	case SingleLine:
		return guardSingleLine
	case INI:
		return guardINI
	case GoINI:
		return writeGoINI
	case GoINIDouble:
		return writeGoINIDouble
	case GoINISingle:
		return guardGoINISingle
	case GoINIRaw:
		return guardGoINIRaw
	case Dotenv:
		return writeDotenv
	case DotenvBare:
		return guardDotenvBare
	case DotenvSingle:
		return guardDotenvSingle
	case DotenvDouble:
		return guardDotenvDouble
	}
	if reshape := reshapeEncoder(e); reshape != nil {
		return reshape
	}
	return yamlBlockEncoder(e)
}
