package sourcekind

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/lanyard-dev/lanyard/config"
)

// A generator gives a set of outputs, and the ExternalSecret's template picks those that the field needs.

var (
	outputName   = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	registryHost = regexp.MustCompile(`^[A-Za-z0-9][-.A-Za-z0-9]*(:\d+)?$`)
)

func (r *reader) checkGenerator(source config.ExternalSecret) {
	r.require("generatorRef.kind", source.GeneratorRef.Kind)
	r.checkName("generatorRef.name", source.GeneratorRef.Name)
	if source.SecretStoreRef != (config.ObjectRef{}) || source.Key != "" {
		r.refuse("generatorRef", "takes the place of secretStoreRef and key", "keep either")
	}
	// The names go into a template, so they may be nothing but names.
	for _, property := range append(slices.Sorted(maps.Values(source.Properties)), source.Property) {
		if property != "" && !outputName.MatchString(property) {
			r.refuse("generatorRef", fmt.Sprintf("%q cannot be one of its outputs", property), "name one such as password or token")
		}
	}
	makesDockerConfig := r.Field.Type == config.TypeRegistry && source.Property == "" && len(source.Properties) == 0
	namesItsServer := source.GeneratorRef.Kind == "ECRAuthorizationToken" || source.GeneratorRef.Kind == "ClusterGenerator"
	switch outputs := outputsWithoutPassword(source.GeneratorRef.Kind); {
	case outputs != "" && source.Property == "" && len(source.Properties) == 0 && (!makesDockerConfig || outputs != authOutput):
		r.refuse("generatorRef", fmt.Sprintf("a %s has no output named password", source.GeneratorRef.Kind),
			"name the right one under property, or under properties for each part; it has "+outputs)
	case source.Server != "" && !makesDockerConfig:
		r.refuse("server", "has meaning only for a registry whose properties are left to their defaults", "remove it")
	case makesDockerConfig && (source.Server != "" || !namesItsServer) && !registryHost.MatchString(source.Server):
		r.refuse("server", "must be the registry that the login is for", "write its host, as in server: registry.example.com")
	}
}

// authOutput is a registry's login as a Docker config has it.
const authOutput = "auth"

// outputsWithoutPassword lists the outputs of a generator that has no password. External Secrets fails on a template that reads a missing one.
func outputsWithoutPassword(kind string) string {
	return map[string]string{
		"CloudsmithAccessToken": authOutput,
		"QuayAccessToken":       authOutput,
		"GithubAccessToken":     "token",
		"GitlabDeployToken":     "username and token",
		"Grafana":               "login and token",
		"MFA":                   "token",
		"SSHKey":                "privateKey and publicKey",
		"STSSessionToken":       "access_key_id, secret_access_key and session_token",
		"UUID":                  "uuid",
	}[kind]
}

type generated struct {
	SourceRef struct {
		GeneratorRef config.GeneratorRef `json:"generatorRef"`
	} `json:"sourceRef"`
}

func (spec *externalSecretSpec) readFromGenerator(c *Credential, source config.ExternalSecret) {
	var from generated
	from.SourceRef.GeneratorRef = source.GeneratorRef
	from.SourceRef.GeneratorRef.APIVersion = cmp.Or(source.GeneratorRef.APIVersion, "generators.external-secrets.io/v1alpha1")
	spec.DataFrom = []generated{from}
	spec.Target.Template = &externalTemplate{Type: c.secretType(), Data: map[string]string{}}
	for part, key := range c.Keys {
		property := propertyOf(part, source)
		spec.Target.Template.Data[key] = "{{ ." + cmp.Or(property, "password") + " }}"
		if part == "dockerconfigjson" && property == "" {
			spec.Target.Template.Data[key] = dockerConfigTemplate(source.GeneratorRef.Kind, source.Server)
		}
	}
}

// dockerConfigTemplate reads the outputs that the generators for ECR, ACR and GCR share, or else auth. Only a private ECR's names its server.
func dockerConfigTemplate(kind, server string) string {
	host := `(.proxy_endpoint | trimPrefix "https://")`
	if server != "" {
		host = strconv.Quote(server)
	}
	login := `(dict "username" .username "password" .password "auth" (printf "%s:%s" .username .password | b64enc))`
	if outputsWithoutPassword(kind) == authOutput {
		login = `(dict "auth" .auth)`
	}
	return `{{ dict "auths" (dict ` + host + " " + login + `) | toJson }}`
}
