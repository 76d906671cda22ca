package own

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

const agentPort = 8080

func agentMeta(installation *config.Installation) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name:      names.AgentName(installation.Name),
		Namespace: installation.Namespace,
		Labels:    names.Labels(installation.Name, names.Agent),
	}
}

// Agent returns the agent's service account and Deployment, if the agent is enabled.
func Agent(installation *config.Installation) (Set, error) {
	if !installation.Agent.Enabled {
		return Set{}, nil
	}
	meta := agentMeta(installation)
	pod := restrictedPod(meta.Name, corev1.Container{
		Name:           "agent",
		Image:          installation.Agent.Image,
		Args:           []string{"agent", "--namespace", meta.Namespace, "--listen", fmt.Sprintf(":%d", agentPort)},
		Ports:          []corev1.ContainerPort{{Name: "http", ContainerPort: agentPort, Protocol: corev1.ProtocolTCP}},
		LivenessProbe:  agentProbe("/healthz"),
		ReadinessProbe: agentProbe("/readyz"),
		Resources:      resources("10m", "48Mi", "256Mi"),
	})
	account := serviceAccount(meta)
	workload := deployment(meta, appsv1.RollingUpdateDeploymentStrategyType, pod)
	if azure := azureIdentity(installation); azure != nil {
		giveAzureIdentity(account, &workload.Spec.Template, azure)
	}
	objects, err := fromTyped(account, workload)
	return Set{Objects: objects}, err
}

func agentProbe(path string) *corev1.Probe {
	return &corev1.Probe{
		ProbeHandler:   corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromString("http")}},
		PeriodSeconds:  5,
		TimeoutSeconds: 3,
	}
}

// AgentRole returns the agent's Role and its binding, if the agent is enabled. The Role names all that the
// agent may touch. The agent watches the Role to learn what to watch, so its rights and its work cannot disagree.
func AgentRole(in RoleInput) ([]*manifest.Object, error) {
	if !in.Installation.Agent.Enabled {
		return nil, nil
	}
	return roleAndBinding(agentMeta(in.Installation), agentRules(in))
}

func agentRules(in RoleInput) []rbacv1.PolicyRule {
	installation := in.Installation.Name
	written := []string{names.Object(installation, names.Ledger, "")}
	var read []string
	for _, made := range in.Recipes {
		written = append(written, made.Target.Name)
		read = append(read, recipe.SecretName(installation, made.Target.Name))
		for _, source := range made.Sources() {
			read = append(read, source.Secret)
		}
	}
	for _, c := range in.Credentials {
		// The agent has a metric of each certificate's expiry.
		if c.Field.Type == config.TypeTLS {
			read = append(read, c.Secret)
		}
	}
	workloads := map[string][]string{}
	for _, o := range in.Objects {
		secrets := RestartSecrets(o)
		if len(secrets) == 0 || in.Reloader {
			continue
		}
		read = append(read, secrets...)
		plural := strings.ToLower(o.Kind()) + "s"
		workloads[plural] = append(workloads[plural], o.Name())
	}
	rules := []rbacv1.PolicyRule{
		namedRule("", "secrets", slices.Concat(read, written), "get", "list", "watch"),
		namedRule("", "secrets", written, "create", "patch"),
		namedRule(rbacv1.GroupName, "roles", []string{names.AgentName(installation)}, "get", "list", "watch"),
		namedRule("coordination.k8s.io", "leases", []string{names.AgentName(installation)}, "get", "create", "patch", "update"),
		namedRule("coordination.k8s.io", "leases", []string{names.LockName(installation)}, "get", "list", "watch", "create", "update"),
		{APIGroups: []string{""}, Resources: []string{"events"}, Verbs: []string{"create", "patch"}},
	}
	for _, plural := range manifest.SortedKeys(workloads) {
		rules = append(rules, namedRule("apps", plural, workloads[plural], "get", "list", "watch", "patch"))
	}
	return append(rules, storeRules(in)...)
}
