package doctor

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/capa"
	"github.com/cluster-api-berth/berth/internal/cli/manifest"
	"github.com/cluster-api-berth/berth/internal/cli/plan"
)

// failing returns a pool's first condition that is not true and for which match holds.
func failing(pool *manifest.Pool, match func(infrav1.Condition) bool) (infrav1.Condition, bool) {
	_, status := plan.Translate(pool)
	for _, condition := range status.Conditions {
		if condition.Status != metav1.ConditionTrue && match(condition) {
			return condition, true
		}
	}
	return infrav1.Condition{}, false
}

// checkCredentials learns of the manager's credentials from the pools, since it cannot use them itself.
func checkCredentials(site *Site) []Finding {
	var findings []Finding
	for _, cluster := range site.Objects.Clusters {
		ref := cluster.Infrastructure.IdentityRef
		// CAPA makes the controller identity itself.
		if ref == nil || ref.Kind == capa.ControllerIdentityKind {
			continue
		}
		if _, exists := site.Identities[[2]string{ref.Kind, ref.Name}]; !exists {
			findings = append(findings, finding(Problem, "create it, or correct spec.identityRef",
				"cluster %s/%s refers to %s %s, which does not exist", cluster.Namespace, cluster.Name, ref.Kind, ref.Name))
		}
	}
	var messages []string
	pools := map[string][]string{}
	for i := range site.Objects.Pools {
		pool := &site.Objects.Pools[i]
		if c, found := failing(pool, func(c infrav1.Condition) bool {
			return c.Reason == infrav1.IdentityUnusableReason || c.Reason == infrav1.AWSErrorReason
		}); found {
			if pools[c.Message] = append(pools[c.Message], pool.Namespace+"/"+pool.Name); len(pools[c.Message]) == 1 {
				messages = append(messages, c.Message)
			}
		}
	}
	for _, message := range messages {
		findings = append(findings, finding(Problem, "check the manager's credentials and the cluster's identity; `berth iam-policy` prints what they need",
			"%s: %s", some(pools[message]), message))
	}
	if site.AWSError != nil {
		findings = append(findings, finding(Problem, "check your own profile; `berth iam-policy plan` prints what it needs", "%v", site.AWSError))
	}
	return findings
}

func checkPools(site *Site) []Finding {
	var findings []Finding
	for _, text := range site.Objects.Notes {
		findings = append(findings, finding(Warning, "correct the reference, or delete the object", "%s", text))
	}
	explain := func(key string) string { return "`berth explain " + key + " --from-cluster --live` shows why" }
	if site.Plan == nil {
		for i := range site.Objects.Pools {
			pool := &site.Objects.Pools[i]
			if c, found := failing(pool, func(c infrav1.Condition) bool { return c.Type == infrav1.PlacedCondition }); found {
				key := pool.Namespace + "/" + pool.Name
				findings = append(findings, finding(Warning, explain(key), "%s reports %s: %s", key, c.Reason, c.Message))
			}
		}
		return append(findings, finding(Skipped, "run with --live, and credentials that can read AWS", "the pools were not compared with their groups"))
	}
	for i := range site.Plan.Pools {
		switch pool := &site.Plan.Pools[i]; {
		case pool.Error != nil:
			findings = append(findings, finding(Problem, "edit its placement fields; "+explain(pool.Key()), "%s cannot be placed: %s", pool.Key(), pool.Error.Message))
		case pool.Change.Differs():
			now := make([]string, len(pool.Change.Now))
			for j, subnet := range pool.Change.Now {
				now[j] = subnet.ID
			}
			findings = append(findings, finding(Warning, "name its present subnets in spec.subnets, or let it move; "+explain(pool.Key()),
				"%s runs in %s, and the rules add %d subnets and remove %d (%s)",
				pool.Key(), some(now), len(pool.Change.Added), len(pool.Change.Removed), pool.Change.Action))
		}
	}
	return findings
}
