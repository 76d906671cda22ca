package stores

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

func TestTheConnectionCommands(t *testing.T) {
	s := newSite(t)
	file := s.file("config: {password: hunter2}", s.stores(""), "  reports: {kubernetes: {namespace: "+s.server.Namespace(t)+"}}", toVault)
	kubeconfig := s.server.Kubeconfig
	run := func(line string) string {
		cmd := exec.Command(testenv.Lanyard(t), append(strings.Fields(line), "-f", file)...)
		cmd.Env = []string{"VAULT_TOKEN=" + s.vault.Token, "KUBECONFIG=" + kubeconfig, "HOME=" + s.folder}
		output, err := cmd.CombinedOutput()
		if err != nil {
			output = append([]byte("FAILED "), output...)
		}
		return strings.Join(strings.Fields(string(output)), " ")
	}
	s.mentions("publishing first", run("connection publish"), "FAILED", "does not exist")
	s.mentions("apply", run("apply --wait=false"), "Store/corp/shop/db")
	for _, step := range [][2]string{
		{"connection publish", "Store/corp/shop/db unchanged"},
		{"connection publish small corp/by/hand --label a=b", "Store/corp/by/hand created"},
		{"connection propagate corp/by/hand reports/db", "Store/reports/db created"},
		{"connection propagate corp/by/hand reports/db", "Store/reports/db unchanged"},
		{"connection fetch reports/db", "password"},
		{"connection fetch reports/db -o json", `{ "keys": [ "password" ] }`},
		{"connection fetch reports/db --reveal", `password "hunter2"`},
		{"connection unpublish reports/db", "Store/reports/db deleted"},
		{"sync", "nothing to do"},
	} {
		s.equal(step[0], run(step[0]), step[1])
	}
	for line, want := range map[string]string{
		"connection unpublish corp/team/db": "no installation owns it", "connection fetch corp": "STORE/NAME", "connection fetch crop/a": "corp",
		"connection publish small": "name a connection and", "connection publish big corp/a": `no connection "big"`, "connection propagate corp/a corp/a": "itself",
	} {
		s.mentions(line, run(line), "FAILED", want)
	}
	kubeconfig = ""
	s.equal("with no cluster", run("connection fetch corp/by/hand --reveal -o json"), `{ "keys": [ "password" ], "values": { "password": "hunter2" } }`)
	s.mentions("a store that needs one", run("connection fetch reports/db"), "FAILED", "needs a cluster")
}

func TestAValueChangedInVaultReachesTheProcess(t *testing.T) {
	t.Parallel()
	node := testenv.Node(t)
	s := offline(t).on(node.Cluster, node.Namespace(t), testenv.NodeIP)
	archive := s.write("lanyard.tar", "")
	if output, err := exec.Command(testenv.Lanyard(t), "self-image", "--output", archive).CombinedOutput(); err != nil {
		t.Fatalf("self-image: %v\n%s", err, output)
	}
	image, err := tarball.ImageFromPath(archive, nil)
	s.must(err)
	agent := "agent: {enabled: true, image: " + node.Import(t, "lab.test/lanyard:1", image) + "}"
	s.vault.TrustCluster(t, node.Cluster, "shop", s.namespace, names.AgentName("shop"), `
		path "secret/data/team/*" { capabilities = ["read"] }
		path "secret/+/shop/*" { capabilities = ["read", "create", "update"] }`)
	stores := s.stores("auth: {kubernetes: {role: shop}}", "here: {kubernetes: {namespace: "+s.namespace+"}}")
	runsWith := func(want string) {
		t.Helper()
		s.eventually("the process has "+want, func() bool {
			output, _ := node.Exec(s.namespace, "deploy/web", "sh", "-c", `echo "$PASSWORD $URL"`)
			return strings.TrimSpace(output) == want
		})
	}

	s.options.NoWait = false
	s.apply(fromVault, stores, agent, "publish: [{connection: database, store: corp, name: shop/db}, {connection: small, store: here, name: details}]")
	runsWith("one@ db://u:one%40@h")

	s.setInVault("team/db", "two@")
	runsWith("two@ db://u:two%40@h")
	s.eventually("the agent has published it", func() bool {
		return s.inVault("shop/db")["password"] == "two@" && s.kubectl("get", "secret", "details", "-o", "jsonpath={.data.password}") == "dHdvQA=="
	})
	s.equal("ReplicaSets", len(strings.Fields(s.kubectl("get", "replicasets", "-l", "app=web", "-o", "name"))), 2)

	// As under GitOps, where no apply of Lanyard's does the unpublishing.
	manifests, _, err := s.render(fromVault, stores, agent, "publish: [{connection: small, store: here, name: details}]")
	s.must(err)
	node.Kubectl(t, manifests, "apply", "--server-side", "--force-conflicts", "-f", "-")
	s.eventually("the agent has unpublished it", func() bool { return s.inVault("shop/db") == nil })
	logs, err := node.Logs(s.namespace, "deploy/"+names.AgentName("shop"))
	s.must(err)
	s.mentions("the agent's log", logs, "Store/corp/shop/db")
	s.omits("the agent's log", logs, "two@", "two%40")
}
