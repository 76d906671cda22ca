package recipe

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

type registryLogin struct {
	Username string `json:"username"`
	Password string `json:"password"`
	Auth     string `json:"auth"`
}

func dockerServer(config string) (string, error) {
	server, _, err := onlyRegistry(config)
	return server, err
}

func dockerUsername(config string) (string, error) {
	username, _, err := dockerLogin(config)
	return username, err
}

func dockerPassword(config string) (string, error) {
	_, password, err := dockerLogin(config)
	return password, err
}

// dockerLogin prefers auth to the separate fields, as the kubelet does.
func dockerLogin(config string) (username, password string, err error) {
	_, login, err := onlyRegistry(config)
	if err != nil {
		return "", "", err
	}
	if login.Auth == "" {
		if login.Username == "" && login.Password == "" {
			return "", "", badDockerConfig("holds no username and password")
		}
		return login.Username, login.Password, nil
	}
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(login.Auth, "=\r\n"))
	username, password, found := strings.Cut(string(decoded), ":")
	if err != nil || !found {
		return "", "", badDockerConfig("has an auth field that is not base64 of username:password")
	}
	return username, password, nil
}

func onlyRegistry(config string) (string, registryLogin, error) {
	var file struct {
		Auths map[string]registryLogin `json:"auths"`
	}
	// The decoder's error is dropped because it quotes the input.
	if json.Unmarshal([]byte(config), &file) != nil {
		return "", registryLogin{}, badDockerConfig("is not JSON of the expected form")
	}
	servers := slices.Collect(maps.Keys(file.Auths))
	if len(servers) != 1 {
		return "", registryLogin{}, badDockerConfig("does not list exactly one registry")
	}
	return servers[0], file.Auths[servers[0]], nil
}

func badDockerConfig(problem string) error {
	return &Refusal{
		Reason: "the Docker config " + problem,
		Remedy: "use a Secret for one registry, as `kubectl create secret docker-registry` makes",
	}
}
