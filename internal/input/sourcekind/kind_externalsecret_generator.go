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
	switch {
	case source.Server != "" && !makesDockerConfig:
		r.refuse("server", "has meaning only for a registry whose properties are left to their defaults", "remove it")
	case makesDockerConfig && (source.Server != "" || !namesItsServer) && !registryHost.MatchString(source.Server):
		r.refuse("server", "must be the registry that the login is for", "write its host, as in server: registry.example.com")
	}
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
			spec.Target.Template.Data[key] = dockerConfigTemplate(source.Server)
		}
	}
}

// dockerConfigTemplate reads the outputs that the generators for ECR, ACR and GCR share. Only ECR's names its server.
func dockerConfigTemplate(server string) string {
	host := `(.proxy_endpoint | trimPrefix "https://")`
	if server != "" {
		host = strconv.Quote(server)
	}
	const login = `(dict "username" .username "password" .password "auth" (printf "%s:%s" .username .password | b64enc))`
	return `{{ dict "auths" (dict ` + host + " " + login + `) | toJson }}`
}
