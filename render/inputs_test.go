package render_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/render"
)

const plainConfigMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}}"

func TestInputsHoldTheFilesThatAResultNeeds(t *testing.T) {
	chartFiles := []string{"chart/Chart.yaml", "chart/templates/all.yaml"}
	for name, test := range map[string]struct {
		project project
		want    []string
	}{
		"a file that nothing reads is left out": {
			project: project{manifests: plainConfigMap, files: map[string]string{"notes.txt": "private"}},
			want:    []string{"app/all.yaml"},
		},
		"the chart of a component that is turned off is kept": {
			project: project{
				manifests:  plainConfigMap,
				components: "- {name: app, manifests: {path: app}}\n- {name: extra, when: 'false', helm: {chart: ./chart}}",
			},
			want: append([]string{"app/all.yaml"}, chartFiles...),
		},
		"a credential's file within a chart is left out": {
			project: project{
				template: plainConfigMap,
				fields:   "password: {type: secret}",
				settings: "password: {fromFile: ./chart/password.txt}",
				files:    map[string]string{"chart/password.txt": "hunter2"},
				outside:  map[string]string{"./chart/password.txt": "hunter2"},
			},
			want: chartFiles,
		},
		"an Installation within a chart is left out": {
			project: project{template: plainConfigMap, files: map[string]string{"chart/install.yaml": project{}.installationText()}},
			want:    chartFiles,
		},
	} {
		t.Run(name, func(t *testing.T) {
			inputs, err := test.project.render(t).Inputs()
			noError(t, err)
			if diff := gocmp.Diff(test.want, slices.Sorted(maps.Keys(inputs.Files))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestInputsHoldPatchFilesAndFetchedCharts(t *testing.T) {
	const patch = "{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}, data: {patched: 'yes'}}"
	packed, err := chartutil.Save(&chart.Chart{
		Metadata:  &chart.Metadata{APIVersion: "v2", Name: "remote", Version: "1.0.0"},
		Templates: []*chart.File{{Name: "templates/all.yaml", Data: []byte(plainConfigMap)}},
	}, t.TempDir())
	noError(t, err)
	archive, err := os.ReadFile(packed)
	noError(t, err)
	in, err := project{
		components: "- {name: app, helm: {repo: 'https://charts.example.com', chart: remote, version: 1.0.0}}",
		extra:      "patches: [{path: patch.yaml}]",
		outside:    map[string]string{"patch.yaml": patch},
	}.input()
	noError(t, err)
	in.FetchChart = func(context.Context, config.Helm) ([]byte, error) { return archive, nil }
	renderer, err := render.New(in)
	noError(t, err)

	// The second render does not fetch the chart again, and needs it all the same.
	for range 2 {
		result, err := renderer.Render(t.Context(), render.Options{})
		noError(t, err)
		inputs, err := result.Inputs()
		noError(t, err)
		if len(inputs.Charts) != 1 || inputs.Charts[0].Helm.Chart != "remote" || !slices.Equal(inputs.Charts[0].Archive, archive) {
			t.Errorf("the charts are %+v, want the one that was fetched", inputs.Charts)
		}
		if diff := gocmp.Diff(map[string][]byte{"patch.yaml": []byte(patch)}, inputs.Patches); diff != "" {
			t.Error(diff)
		}
	}
}

func TestInputsRefuseAPatchFileThatIsACredential(t *testing.T) {
	result := project{
		manifests: plainConfigMap,
		fields:    "password: {type: secret}",
		settings:  "password: {fromFile: both.yaml}",
		extra:     "patches: [{path: both.yaml}]",
		outside:   map[string]string{"both.yaml": plainConfigMap},
	}.render(t).Result
	if _, err := result.Inputs(); err == nil || !strings.Contains(err.Error(), "both.yaml") {
		t.Errorf("got %v, want an error that names the file", err)
	}
	if printed := fmt.Sprintf("%s", result); strings.Contains(printed, plainConfigMap) {
		t.Errorf("printing the result shows the credential's file: %s", printed)
	}
}
