package render

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/kustomize"
)

const (
	consolePort     = 8800
	consoleTokenKey = "token"
	consoleFolder   = "/etc/lanyard"
)

// consoleMeta has a name that people can type, for kubectl port-forward. It is a stored format.
func (r *run) consoleMeta() metav1.ObjectMeta {
	installation := r.in.Installation
	name := installation.Name + "-console"
	if len(validation.IsDNS1035Label(name)) > 0 {
		name = names.Object("lanyard", names.Console, installation.Name) // A Service's name starts with a letter.
	}
	return metav1.ObjectMeta{Name: name, Namespace: installation.Namespace, Labels: names.Labels(installation.Name, names.Console)}
}

// addConsolePod comes before the patches, so that they can place and size it.
func (r *run) addConsolePod(ctx context.Context) error {
	if !r.in.Installation.Console.Enabled {
		return nil
	}
	if err := r.checkConsole(); err != nil {
		return err
	}
	if err := r.readEveryComponent(ctx); err != nil {
		return err
	}
	meta := r.consoleMeta()
	r.own.recipes = append(r.own.recipes, recipe.Recipe{
		Target:   recipe.Target{Name: meta.Name, Type: corev1.SecretTypeOpaque},
		Generate: &recipe.Generator{Field: "console.token", Values: map[string]recipe.ValueSpec{consoleTokenKey: {Length: 40}}},
	})
	return r.addTyped(
		&corev1.ServiceAccount{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"}, ObjectMeta: meta},
		&corev1.Service{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Service"}, ObjectMeta: meta, Spec: corev1.ServiceSpec{
			Selector: meta.Labels,
			Ports:    []corev1.ServicePort{{Name: "console", Port: consolePort, Protocol: corev1.ProtocolTCP, TargetPort: intstr.FromString("console")}},
		}},
		r.consoleDeployment())
}

func (r *run) checkConsole() error {
	var problems problem.List
	installation := r.in.Installation
	if installation.Console.Image == "" {
		problems.Add(installation.At("console"), "console.image", "is required", "name an image of lanyard that the cluster can pull; `lanyard self-image` builds one")
	}
	if name := installation.Console.TLSSecret; name != "" && len(validation.IsDNS1123Subdomain(name)) > 0 {
		problems.Add(installation.At("console", "tlsSecret"), "console.tlsSecret", "is not a valid Secret name", "name a Secret in the installation's namespace")
	}
	for i, host := range installation.Console.Hosts {
		if len(validation.IsDNS1123Subdomain(host)) > 0 {
			problems.Add(installation.At("console", "hosts", fmt.Sprint(i)), fmt.Sprintf("console.hosts[%d]", i), "is not a host name", "write it in lowercase, with no scheme or port")
		}
	}
	return problems.Err()
}

// readEveryComponent reads those that are turned off, too. History keeps what a
// render has read, and it is all that the console has when someone turns one on.
func (r *run) readEveryComponent(ctx context.Context) error {
	var problems problem.List
	for _, c := range r.components {
		switch source := c.source.(type) {
		case *chart:
			problems.AddError(c.At(), "", source.load(ctx, r.in))
		case kustomization:
			kustomize.ReadNamed(r.in.Files, source.path)
		case function:
			problems.Add(c.At(), c.field(""), "is a Go function, which the console in the cluster cannot run", "turn that console off")
		}
	}
	return problems.Err()
}

func (r *run) consoleDeployment() *appsv1.Deployment {
	meta, console := r.consoleMeta(), r.in.Installation.Console
	service := meta.Name + "." + meta.Namespace
	hosts := append([]string{meta.Name, service, service + ".svc", service + ".svc.cluster.local"}, console.Hosts...)
	args := []string{
		"console", "--namespace", meta.Namespace, "--name", r.in.Installation.Name, "--listen", fmt.Sprintf(":%d", consolePort),
		"--token-file", path.Join(consoleFolder, consoleTokenKey), "--allow-host", strings.Join(hosts, ","),
	}
	read := []names.Consumed{{Secret: meta.Name, Key: consoleTokenKey}}
	if secret := console.TLSSecret; secret != "" {
		args = append(args, "--tls-cert", path.Join(consoleFolder, corev1.TLSCertKey), "--tls-key", path.Join(consoleFolder, corev1.TLSPrivateKeyKey))
		read = append(read, names.Consumed{Secret: secret, Key: corev1.TLSCertKey}, names.Consumed{Secret: secret, Key: corev1.TLSPrivateKeyKey})
	}
	pod := restrictedPod(meta.Name, consoleContainer(console.Image, args))
	pod.Volumes = []corev1.Volume{{Name: "keys", VolumeSource: corev1.VolumeSource{Projected: projectionOf(read)}}}
	// An uploaded bundle lies here while it is verified.
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: "uploads", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
	template := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: meta.Labels}, Spec: pod}
	restartOn, _ := json.Marshal(read) // It is only text.
	meta.Annotations = map[string]string{names.RestartOnAnnotation: string(restartOn)}
	return &appsv1.Deployment{
		TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}, ObjectMeta: meta,
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: meta.Labels}, Template: template,
			// Sessions are in its memory, so there is never a second pod.
			Strategy: appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType},
		},
	}
}

func consoleContainer(image string, args []string) corev1.Container {
	return corev1.Container{
		Name: "console", Image: image, Args: args,
		Ports:          []corev1.ContainerPort{{Name: "console", ContainerPort: consolePort, Protocol: corev1.ProtocolTCP}},
		VolumeMounts:   []corev1.VolumeMount{{Name: "keys", MountPath: consoleFolder, ReadOnly: true}, {Name: "uploads", MountPath: "/tmp"}},
		ReadinessProbe: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromString("console")}}, PeriodSeconds: 3},
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("20m"), corev1.ResourceMemory: resource.MustParse("96Mi")},
			Limits:   corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("1Gi")},
		},
	}
}

func projectionOf(keys []names.Consumed) *corev1.ProjectedVolumeSource {
	volume := &corev1.ProjectedVolumeSource{}
	for _, k := range keys {
		volume.Sources = append(volume.Sources, corev1.VolumeProjection{Secret: &corev1.SecretProjection{
			LocalObjectReference: corev1.LocalObjectReference{Name: k.Secret}, Items: []corev1.KeyToPath{{Key: k.Key, Path: k.Key}},
		}})
	}
	return volume
}
