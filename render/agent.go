package render

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

const agentPort = 8080

func (r *run) agentMeta() metav1.ObjectMeta {
	installation := r.in.Installation
	return metav1.ObjectMeta{Name: names.AgentName(installation.Name), Namespace: installation.Namespace, Labels: names.Labels(installation.Name, names.Agent)}
}

// addAgent comes before the patches, so that they can place and size its pod.
func (r *run) addAgent() error {
	if !r.in.Installation.Agent.Enabled {
		return nil
	}
	meta := r.agentMeta()
	probe := func(path string) *corev1.Probe {
		return &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromString("http")}}, PeriodSeconds: 5, TimeoutSeconds: 3}
	}
	pod := restrictedPod(meta.Name, corev1.Container{
		Name: "agent", Image: r.in.Installation.Agent.Image,
		Args:          []string{"agent", "--namespace", meta.Namespace, "--listen", fmt.Sprintf(":%d", agentPort)},
		Ports:         []corev1.ContainerPort{{Name: "http", ContainerPort: agentPort, Protocol: corev1.ProtocolTCP}},
		LivenessProbe: probe("/healthz"), ReadinessProbe: probe("/readyz"),
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("48Mi")},
			Limits:   corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("256Mi")},
		},
	})
	return r.addTyped(
		&corev1.ServiceAccount{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"}, ObjectMeta: meta},
		&appsv1.Deployment{
			TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}, ObjectMeta: meta,
			Spec: appsv1.DeploymentSpec{
				Selector: &metav1.LabelSelector{MatchLabels: meta.Labels},
				Strategy: appsv1.DeploymentStrategy{Type: appsv1.RollingUpdateDeploymentStrategyType},
				Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: meta.Labels}, Spec: pod},
			},
		})
}

// restrictedPod meets the "restricted" pod security standard, with a read-only root.
func restrictedPod(account string, container corev1.Container) corev1.PodSpec {
	const nonRoot = int64(65532)
	container.SecurityContext = &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
		Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
	}
	return corev1.PodSpec{
		ServiceAccountName: account, Containers: []corev1.Container{container}, EnableServiceLinks: new(false),
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot: new(true), RunAsUser: new(nonRoot), RunAsGroup: new(nonRoot),
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
	}
}

// addAgentRole names all that the agent may touch. The agent watches this Role
// to learn what to watch, so its rights and its work cannot disagree.
func (r *run) addAgentRole() error {
	if !r.in.Installation.Agent.Enabled {
		return nil
	}
	meta := r.agentMeta()
	return r.addTyped(
		&rbacv1.Role{TypeMeta: metav1.TypeMeta{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "Role"}, ObjectMeta: meta, Rules: r.agentRules()},
		&rbacv1.RoleBinding{
			TypeMeta: metav1.TypeMeta{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "RoleBinding"}, ObjectMeta: meta,
			RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: meta.Name},
			Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Name: meta.Name, Namespace: meta.Namespace}},
		})
}

func (r *run) agentRules() []rbacv1.PolicyRule {
	installation := r.in.Installation.Name
	written := []string{names.Object(installation, names.Ledger, "")}
	var read []string
	for _, made := range r.own.recipes {
		written, read = append(written, made.Target.Name), append(read, recipe.SecretName(installation, made.Target.Name))
		for _, source := range made.Sources() {
			read = append(read, source.Secret)
		}
	}
	for _, c := range r.config.Credentials {
		// For the metric of its expiry.
		if c.Field.Type == config.TypeTLS {
			read = append(read, c.Secret)
		}
	}
	workloads := map[string][]string{}
	for _, o := range r.objects {
		if secrets := restartSecrets(o); len(secrets) > 0 && !r.options.Reloader {
			plural := strings.ToLower(o.Kind()) + "s"
			read, workloads[plural] = append(read, secrets...), append(workloads[plural], o.Name())
		}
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
	return append(rules, r.storeRules()...)
}

// namedRule must be given names: a rule without any allows every one.
func namedRule(group, plural string, objects []string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{plural}, ResourceNames: slices.Compact(slices.Sorted(slices.Values(objects))), Verbs: verbs}
}

// restartSecrets returns the Secrets whose change calls for the workload's restart.
func restartSecrets(o *manifest.Object) []string {
	var consumed []names.Consumed
	_ = json.Unmarshal([]byte(o.Annotation(names.RestartOnAnnotation)), &consumed) // Most objects have none.
	secrets := make([]string, len(consumed))
	for i, c := range consumed {
		secrets[i] = c.Secret
	}
	return slices.Compact(secrets)
}
