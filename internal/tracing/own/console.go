package own

import (
	"encoding/json"
	"fmt"
	"path"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

const (
	consolePort     = 8800
	consoleTokenKey = "token"
	consoleFolder   = "/etc/lanyard"
	// consoleTokenField is what messages call the token. No config field has that path.
	consoleTokenField = "console.token"
)

// ConsoleName names the console's objects, and its token's Secret. People can type it, for kubectl port-forward. It is a stored format.
func ConsoleName(installation string) string {
	name := installation + "-console"
	if len(validation.IsDNS1035Label(name)) > 0 {
		return names.Object("lanyard", names.Console, installation) // A Service's name starts with a letter.
	}
	return name
}

func consoleMeta(installation *config.Installation) metav1.ObjectMeta {
	name := ConsoleName(installation.Name)
	return metav1.ObjectMeta{Name: name, Namespace: installation.Namespace, Labels: names.Labels(installation.Name, names.Console)}
}

// Console returns the console's service account, Service and Deployment, and the recipe of its token,
// if the console is enabled. Bad settings give a problem.List.
func Console(installation *config.Installation) (Set, error) {
	if !installation.Console.Enabled {
		return Set{}, nil
	}
	if err := checkConsole(installation); err != nil {
		return Set{}, err
	}
	meta := consoleMeta(installation)
	token := recipe.Recipe{
		Target:   recipe.Target{Name: meta.Name, Type: corev1.SecretTypeOpaque},
		Generate: &recipe.Generator{Field: consoleTokenField, Values: map[string]recipe.ValueSpec{consoleTokenKey: {Length: 40}}},
	}
	objects, err := fromTyped(serviceAccount(meta), consoleService(meta), consoleDeployment(installation))
	return Set{Objects: objects, Recipes: []recipe.Recipe{token}}, err
}

// isConsole reports whether an object is one of those that Console returns.
func isConsole(o *manifest.Object) bool {
	return o.Strings("labels")[names.RoleLabel] == string(names.Console)
}

func isConsoleToken(made recipe.Recipe) bool {
	return made.Generate != nil && made.Generate.Field == consoleTokenField
}

func checkConsole(installation *config.Installation) error {
	var problems problem.List
	console := installation.Console
	if console.Image == "" {
		problems.Add(installation.At("console"), "console.image", "is required",
			"name an image of lanyard that the cluster can pull; `lanyard self-image` builds one")
	}
	if console.TLSSecret != "" && len(validation.IsDNS1123Subdomain(console.TLSSecret)) > 0 {
		problems.Add(installation.At("console", "tlsSecret"), "console.tlsSecret", "is not a valid Secret name",
			"name a Secret in the installation's namespace")
	}
	if console.UpdatesFrom != "" && !strings.HasPrefix(console.UpdatesFrom, "oci://") {
		problems.Add(installation.At("console", "updatesFrom"), "console.updatesFrom", "is not the address of a repository",
			"write it like oci://registry.example.com/shop; a pod cannot read your folders")
	}
	for i, host := range console.Hosts {
		if len(validation.IsDNS1123Subdomain(host)) > 0 {
			problems.Add(installation.At("console", "hosts", strconv.Itoa(i)), fmt.Sprintf("console.hosts[%d]", i), "is not a host name",
				"write it in lowercase, with no scheme or port")
		}
	}
	return problems.Err()
}

func consoleService(meta metav1.ObjectMeta) *corev1.Service {
	port := corev1.ServicePort{Name: "console", Port: consolePort, Protocol: corev1.ProtocolTCP, TargetPort: intstr.FromString("console")}
	return &corev1.Service{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
		ObjectMeta: meta,
		Spec:       corev1.ServiceSpec{Selector: meta.Labels, Ports: []corev1.ServicePort{port}},
	}
}

func consoleDeployment(installation *config.Installation) *appsv1.Deployment {
	meta := consoleMeta(installation)
	console := installation.Console
	service := meta.Name + "." + meta.Namespace
	hosts := append([]string{meta.Name, service, service + ".svc", service + ".svc.cluster.local"}, console.Hosts...)
	args := []string{
		"console",
		"--namespace", meta.Namespace,
		"--name", installation.Name,
		"--listen", fmt.Sprintf(":%d", consolePort),
		"--token-file", path.Join(consoleFolder, consoleTokenKey),
		"--allow-host", strings.Join(hosts, ","),
	}
	if console.UpdatesFrom != "" {
		args = append(args, "--updates-from", console.UpdatesFrom)
	}
	token := names.Consumed{Secret: meta.Name, Key: consoleTokenKey}
	mounted := []names.Consumed{token}
	if console.TLSSecret != "" {
		args = append(args,
			"--tls-cert", path.Join(consoleFolder, corev1.TLSCertKey),
			"--tls-key", path.Join(consoleFolder, corev1.TLSPrivateKeyKey))
		mounted = append(mounted,
			names.Consumed{Secret: console.TLSSecret, Key: corev1.TLSCertKey},
			names.Consumed{Secret: console.TLSSecret, Key: corev1.TLSPrivateKeyKey})
	}
	pod := restrictedPod(meta.Name, consoleContainer(console.Image, args))
	pod.Volumes = []corev1.Volume{
		{Name: "keys", VolumeSource: corev1.VolumeSource{Projected: projectionOf(mounted)}},
		// An uploaded bundle lies here while it is verified.
		{Name: "uploads", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
	}
	// A renewed certificate needs no restart, as the console reads its files again.
	restartOn, _ := json.Marshal([]names.Consumed{token}) // Strings always marshal.
	meta.Annotations = map[string]string{names.RestartOnAnnotation: string(restartOn)}
	// The console keeps logins in its memory, so there must never be a second pod.
	return deployment(meta, appsv1.RecreateDeploymentStrategyType, pod)
}

func consoleContainer(image string, args []string) corev1.Container {
	return corev1.Container{
		Name:  "console",
		Image: image,
		Args:  args,
		Ports: []corev1.ContainerPort{{Name: "console", ContainerPort: consolePort, Protocol: corev1.ProtocolTCP}},
		VolumeMounts: []corev1.VolumeMount{
			{Name: "keys", MountPath: consoleFolder, ReadOnly: true},
			{Name: "uploads", MountPath: "/tmp"},
		},
		ReadinessProbe: &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromString("console")}},
			PeriodSeconds: 3,
		},
		Resources: resources("20m", "96Mi", "1Gi"),
	}
}

func projectionOf(keys []names.Consumed) *corev1.ProjectedVolumeSource {
	volume := &corev1.ProjectedVolumeSource{}
	for _, k := range keys {
		volume.Sources = append(volume.Sources, corev1.VolumeProjection{Secret: &corev1.SecretProjection{
			LocalObjectReference: corev1.LocalObjectReference{Name: k.Secret},
			Items:                []corev1.KeyToPath{{Key: k.Key, Path: k.Key}},
		}})
	}
	return volume
}
