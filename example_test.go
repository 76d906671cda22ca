package lanyard_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/render"
)

// Rendering needs no cluster, and never reads the Secret that the Installation refers to.
func Example() {
	installation, err := lanyard.Load("examples/hello/install.yaml")
	if err != nil {
		log.Fatal(err)
	}
	result, err := installation.Render(context.Background(), render.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, credential := range result.Credentials {
		fmt.Println(credential.Field, "is in the Secret", credential.Secret)
		for _, use := range credential.Uses {
			fmt.Println("it reaches", use.Object, "as a", use.Via)
		}
	}
	// Output:
	// config.password is in the Secret login
	// it reaches Deployment/hello as a variable
}

// Bad input gives config.Problems, each with a place, a field and a remedy.
func ExampleInstallation_Validate() {
	installation, err := lanyard.Parse("examples/hello/mine.yaml", []byte(`apiVersion: lanyard.dev/v1
kind: Installation
name: hello
namespace: hello
application: ./app.yaml
config:
  greting: Good morning
  password: {secretRef: {name: login, key: password}}
`))
	if err != nil {
		log.Fatal(err)
	}
	_, err = installation.Validate(context.Background(), render.Cluster{})
	if problems, ok := errors.AsType[config.Problems](err); ok {
		for _, problem := range problems {
			fmt.Printf("line %d: %s: %s\n", problem.Line, problem.Field, problem.Remedy)
		}
	}
	// Output:
	// line 7: config.greting: did you mean "greeting"?
}

func ExampleLoadApplication() {
	application, err := lanyard.LoadApplication("examples/hello")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(application.Name, application.Version)
	// Output: hello 1.0.0
}

func ExampleInstallation_Images() {
	installation, err := lanyard.Load("examples/hello/install.yaml")
	if err != nil {
		log.Fatal(err)
	}
	list, err := installation.Images(context.Background(), render.Cluster{})
	if err != nil {
		log.Fatal(err)
	}
	for _, image := range list.Images {
		fmt.Println(image.Name)
	}
	// Output: busybox:1.37
}

// This example needs a cluster, so the tests only compile it.
func ExampleCluster_Apply() {
	restConfig, err := clientcmd.BuildConfigFromFlags("", clientcmd.RecommendedHomeFile)
	if err != nil {
		log.Fatal(err)
	}
	cluster, err := lanyard.Connect(restConfig)
	if err != nil {
		log.Fatal(err)
	}
	installation, err := lanyard.Load("examples/hello/install.yaml")
	if err != nil {
		log.Fatal(err)
	}
	outcome, err := cluster.Apply(context.Background(), installation, lanyard.Options{
		Progress: func(event lanyard.Event) { fmt.Println(event.Object, event.Action) },
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("revision", outcome.Revision)
}

// A console reads a Draft, saves what was typed, and applies it.
// This example needs a cluster, so the tests only compile it.
func ExampleCluster_Edit() {
	ctx := context.Background()
	restConfig, err := clientcmd.BuildConfigFromFlags("", clientcmd.RecommendedHomeFile)
	if err != nil {
		log.Fatal(err)
	}
	cluster, err := lanyard.Connect(restConfig)
	if err != nil {
		log.Fatal(err)
	}
	editor, err := cluster.Edit(ctx, lanyard.Target{Namespace: "hello"}, nil)
	if err != nil {
		log.Fatal(err)
	}
	draft, err := editor.Draft(ctx)
	if err != nil {
		log.Fatal(err)
	}
	draft, err = draft.Save(ctx, []byte(`{"greeting": "Good morning", "password": {"secretRef": {"name": "login", "key": "password"}}}`))
	if errors.Is(err, lanyard.ErrConflict) {
		log.Fatal("someone else was quicker: read the Draft again")
	}
	if err != nil {
		log.Fatal(err)
	}
	if _, err := draft.Apply(ctx, lanyard.Options{}); err != nil {
		log.Fatal(err)
	}
}
