package render_test

import (
	"context"
	"fmt"
	"log"
	"os"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lanyard-dev/lanyard/components"
	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/render"
	"github.com/lanyard-dev/lanyard/schema"
)

// Mailer is an Application's config, declared in Go.
type Mailer struct {
	Host    string           `json:"host" lanyard:"format: hostname, required: true"`
	Port    int              `json:"port" lanyard:"default: 587, maximum: 65535"`
	Login   config.BasicAuth `json:"login" lanyard:"required: true"`
	Archive struct {
		ID  config.Secret `json:"id"`
		Key config.Secret `json:"key"`
	} `json:"archive" lanyard:"type: secret, required: true"`
}

// mailerPod puts each credential where its value should go. Rendering mounts the source there.
func mailerPod(in components.Input[Mailer]) ([]runtime.Object, error) {
	return []runtime.Object{&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: in.Installation.Name},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name: "mailer", Image: "mailer:" + in.App.Version,
			Env: []corev1.EnvVar{
				{Name: "SMTP_SERVER", Value: fmt.Sprintf("%s:%d", in.Config.Host, in.Config.Port)},
				{Name: "SMTP_PASSWORD", Value: string(in.Config.Login.Password)},
				{Name: "ARCHIVE_KEY", Value: string(in.Config.Archive.Key)},
			},
		}}},
	}}, nil
}

func mailerApplication() (*config.Application, error) {
	fields, err := schema.Fields[Mailer]()
	return &config.Application{
		APIVersion: config.APIVersion, Kind: "Application", Name: "demo", Version: "1.10", Config: fields,
		Components: []config.Component{{Name: "app", Function: components.Func(mailerPod)}},
	}, err
}

func Example() {
	app, err := mailerApplication()
	if err != nil {
		log.Fatal(err)
	}
	installation, err := config.ParseInstallation("install.yaml", []byte(`
apiVersion: lanyard.dev/v1
kind: Installation
name: mailer
namespace: mail
config:
  host: smtp.example.com
  login: {secretRef: {name: smtp}}
  archive: {serviceAccountRef: {name: archiver}}
`))
	if err != nil {
		log.Fatal(err)
	}
	renderer, err := render.New(render.Input{Application: app, Installation: installation})
	if err != nil {
		log.Fatal(err)
	}
	result, err := renderer.Render(context.Background(), render.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := result.WriteYAML(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// ---
	// apiVersion: v1
	// kind: Pod
	// metadata:
	//   labels:
	//     lanyard.dev/installation: mailer
	//   name: mailer
	//   namespace: mail
	// spec:
	//   containers:
	//   - env:
	//     - name: SMTP_SERVER
	//       value: smtp.example.com:587
	//     - name: SMTP_PASSWORD
	//       valueFrom:
	//         secretKeyRef:
	//           key: password
	//           name: smtp
	//     image: mailer:1.10
	//     name: mailer
	//   serviceAccountName: archiver
}
