package recipe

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

	DockerServer   Encoding = "docker-server"
	DockerUsername Encoding = "docker-username"
	DockerPassword Encoding = "docker-password"
)

// Escapes for the syntax that a value lands in.
const (
	JSON        Encoding = "json"
	ShellWord   Encoding = "shell-word"
	ShellSingle Encoding = "shell-single"
	ShellDouble Encoding = "shell-double"
	Safe        Encoding = "safe"
)
