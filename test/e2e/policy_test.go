//go:build e2e

package e2e

import (
	"slices"
	"testing"

	"github.com/cluster-api-berth/berth/test/awsfake"
	"github.com/cluster-api-berth/berth/test/stack"
)

// enforce binds a key to a printed policy. Berth carries on after some denials, so the test fails on any.
func enforce(t *testing.T, cloud *awsfake.Cloud, accessKey string, args ...string) {
	t.Helper()
	check(t, stack.EnforcePolicy(t.Context(), cloud, accessKey, args...))
	untilTheEnd(t, cloud.Denied)
}

// envOf gives a command the credentials of a user who has its printed policy and no more.
func (f fleet) envOf(t *testing.T, command string) []string {
	policy := map[string]string{"adopt": "adopt", "doctor": "adopt", "release": "release", "plan": "plan", "explain": "plan"}[command]
	if policy == "" {
		return f.env
	}
	key := "AKIA-" + policy
	f.cloud.Default().Account.AddAccessKey(key)
	enforce(t, f.cloud, key, policy)
	return append(slices.Clone(f.env), "AWS_ACCESS_KEY_ID="+key)
}
