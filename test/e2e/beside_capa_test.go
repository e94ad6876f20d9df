//go:build e2e

package e2e

import (
	"path/filepath"
	"regexp"
	"testing"

	"github.com/cluster-api-berth/berth/test/stack"
)

func TestTheComponentTakesThePoolsOutOfCAPA(t *testing.T) {
	kubectl := filepath.Join(must(stack.Install("envtest"))(t), "kubectl")
	built := must(stack.Run(t.Context(), nil, kubectl, "kustomize", "testdata/beside-capa"))(t)
	check(t, differ(regexp.MustCompile(`\S+\.infrastructure\S+|--feature-gates\S+`).FindAllString(built, -1), []string{
		"rosamachinepools.infrastructure.cluster.x-k8s.io",
		"--feature-gates=EKS=${CAPA_EKS:=true},MachinePool=${EXP_MACHINE_POOL:=false}",
		"--feature-gates=MachinePool=false",
		"default.awscluster.infrastructure.cluster.x-k8s.io",
		"validation.awscluster.infrastructure.cluster.x-k8s.io",
	}))
}
