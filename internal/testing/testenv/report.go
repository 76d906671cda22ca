package testenv

import (
	"fmt"
	"strings"
)

// report describes a namespace for someone who has to find out why its test failed.
func (n *NodeCluster) report(namespace string) string {
	var report strings.Builder
	show := func(args ...string) {
		stdout, err := n.kubectl("", append(args, "--namespace", namespace)...)
		fmt.Fprintf(&report, "\n$ kubectl %s\n%s", strings.Join(args, " "), stdout)
		if err != nil {
			fmt.Fprintln(&report, err)
		}
	}
	show("get", "pods", "--output=wide")
	show("events")
	// A failure to list pods is in the report already.
	pods, _ := n.kubectl("", "get", "pods", "--namespace", namespace, "--output=name")
	for pod := range strings.FieldsSeq(pods) {
		show("logs", pod, "--all-containers", "--prefix", "--ignore-errors", "--tail=20")
	}
	return "state of namespace " + namespace + ":" + report.String()
}
