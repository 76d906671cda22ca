package own

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/names"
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
