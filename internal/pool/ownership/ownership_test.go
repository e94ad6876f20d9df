package ownership_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
)

type tags = map[string]string

const (
	owner        = "berth.cluster.x-k8s.io/pool"
	capaCluster  = "sigs.k8s.io/cluster-api-provider-aws/cluster/"
	cloudCluster = "kubernetes.io/cluster/"
	webID        = "AWSMachinePool/team/prod/web.v2"
)

var web = ownership.Pool{Kind: "AWSMachinePool", Namespace: "team", Cluster: "prod", Name: "web.v2"}

// AWS holds these values. If one changes, Berth loses the resources that an earlier release made.
func TestNamesNeverChange(t *testing.T) {
	long := ownership.Pool{Kind: "AWSMachinePool", Namespace: "team", Cluster: "prod", Name: strings.Repeat("n", 253)}
	// cut is a name that is as long as AWS allows.
	cut := func(start string, limit int, end string) string {
		return start + strings.Repeat("n", limit-len(start)-len(end)) + end
	}
	tests := []struct {
		name      string
		got, want [2]string
	}{
		{"ids", [2]string{web.ID(), long.ID()}, [2]string{webID, cut("AWSMachinePool/team/prod/", 256, "-4e33fcb5")}},
		{"groups", web.GroupNames(), [2]string{"web.v2", "web.v2-8a84cdbf"}},
		{"long groups", long.GroupNames(), [2]string{long.Name, cut("", 255, "-379e15fb")}},
		{"templates", web.TemplateNames("web"), [2]string{"web", "web-8a84cdbf"}},
		{"short templates", web.TemplateNames("w"), [2]string{"w-8a84cdbf", "w-8a84cdbf"}},
		{"long templates", long.TemplateNames(long.Name), [2]string{cut("", 128, "-379e15fb"), cut("", 128, "-379e15fb")}},
		{"nodegroups", web.NodegroupNames(web.DefaultNodegroupName()), [2]string{"team_web_v2", "team_web_v2-8a84cdbf"}},
		{"long nodegroups", long.NodegroupNames(long.DefaultNodegroupName()), [2]string{cut("team_", 63, "-3399b78b"), cut("team_", 63, "-379e15fb")}},
		{"roles", [2]string{web.RoleName(), long.RoleName()}, [2]string{"prod-web.v2-8a84cdbf", cut("prod-", 64, "-379e15fb")}},
	}
	for _, tt := range tests {
		if tt.got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, tt.got, tt.want)
		}
	}
}

func TestTagsNeverChangeAndCannotBeOverridden(t *testing.T) {
	onEKS := web
	onEKS.EKSCluster = "team_prod"
	const role = "sigs.k8s.io/cluster-api-provider-aws/role"
	for _, tt := range []struct{ got, want tags }{
		{web.Tags("g", nil), tags{"Name": "g", owner: webID, role: "node", capaCluster + "prod": "owned", cloudCluster + "prod": "owned"}},
		{
			onEKS.Tags("g", tags{"Name": "mine", "team": "a", owner: "other", role: "bastion"}),
			tags{"Name": "mine", "team": "a", owner: webID, role: "node", capaCluster + "team_prod": "owned", cloudCluster + "team_prod": "owned"},
		},
		{onEKS.NodegroupTags(tags{"team": "a"}), tags{"team": "a", owner: webID, cloudCluster + "team_prod": "owned"}},
	} {
		if diff := cmp.Diff(tt.want, tt.got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestClaim(t *testing.T) {
	tests := []struct {
		name     string
		fromCAPA bool
		tags     tags
		want     ownership.Claim
	}{
		{"its own", false, tags{owner: webID}, ownership.Owned},
		{"untagged", true, nil, ownership.Foreign},
		{"a namesake's", true, tags{owner: "AWSMachinePool/other/prod/web.v2", capaCluster + "prod": "owned"}, ownership.Foreign},
		{"CAPA's group", true, tags{capaCluster + "prod": "owned"}, ownership.Adoptable},
		{"CAPA's nodegroup", true, tags{cloudCluster + "prod": "owned"}, ownership.Adoptable},
		{"CAPA's, for a pool that it never saw", false, tags{capaCluster + "prod": "owned"}, ownership.Foreign},
		{"another cluster's", true, tags{capaCluster + "test": "owned"}, ownership.Foreign},
		{"shared", true, tags{cloudCluster + "prod": "shared"}, ownership.Foreign},
	}
	for _, tt := range tests {
		pool := web
		pool.FromCAPA = tt.fromCAPA
		if got := pool.Claim(tt.tags); got != tt.want {
			t.Errorf("%s: got %v, want %v", tt.name, got, tt.want)
		}
	}
	for secret, want := range map[string]bool{"": false, "join": false, "team/join": false, "other/join": true} {
		if web.ServesOtherNamespace(secret) != want {
			t.Errorf("the Secret %q: want %v", secret, want)
		}
	}
}

func TestFromCAPA(t *testing.T) {
	group, nodegroup := []string{"awsmachinepool.infrastructure.cluster.x-k8s.io"}, []string{"awsmanagedmachinepools.infrastructure.cluster.x-k8s.io"}
	for pool, want := range map[*metav1.ObjectMeta]bool{
		{Finalizers: []string{"other"}}: false,
		{Finalizers: group}:             true,
		{Finalizers: nodegroup}:         true,
		{Finalizers: group, Annotations: tags{v1beta2.OriginAnnotation: v1beta2.OriginBerth}}: false,
		{Annotations: tags{v1beta2.OriginAnnotation: v1beta2.OriginCAPA}}:                     true,
	} {
		if ownership.FromCAPA(pool) != want {
			t.Errorf("%v with %v: want %v", pool.Finalizers, pool.Annotations, want)
		}
	}
}

// If a stored value changes, an upgrade of Berth moves every adopted group.
func TestHold(t *testing.T) {
	const bare, full = "36e410e5b54fc8b5", "209ab963fbe06985"
	pool := &v1beta2.AWSMachinePool{Spec: v1beta2.AWSMachinePoolSpec{MaxSize: 9, SubnetRequest: v1beta2.SubnetRequest{
		AvailabilityZones: []string{"us-east-1a"}, AvailabilityZoneSubnetType: "private",
		Subnets:   []v1beta2.ResourceReference{{ID: "subnet-1"}, {Filters: []v1beta2.Filter{{Name: "tag:tier", Values: []string{"web"}}}}},
		Placement: &v1beta2.Placement{ExcludeZones: []string{"use1-az3"}, MinFreeAddresses: 8, SubnetsPerZone: "One", MaxZones: 3, MinZones: 2},
	}}}
	domains := []string{"us-east-1b"}
	if got := [2]string{ownership.HoldValue(&v1beta2.AWSMachinePoolSpec{}, []string{}), ownership.HoldValue(&pool.Spec, domains)}; got != [2]string{bare, full} {
		t.Errorf("got the values %q", got)
	}
	tests := []struct {
		name string
		tags tags
		want bool
	}{
		{name: "yet to be adopted", want: true},
		{name: "adopted", tags: tags{owner: webID, "berth.cluster.x-k8s.io/held": full}, want: true},
		{name: "edited since", tags: tags{owner: webID, "berth.cluster.x-k8s.io/held": bare}},
		{name: "made by Berth", tags: tags{owner: webID}},
	}
	for _, tt := range tests {
		if ownership.Held(&pool.Spec, domains, tt.tags) != tt.want {
			t.Errorf("%s: want %v", tt.name, tt.want)
		}
	}
}

func TestDiffTagsLeavesThoseOfOthers(t *testing.T) {
	have := tags{"kept": "1", "changed": "1", "dropped": "1", "theirs": "1"}
	want := tags{"kept": "1", "changed": "2", "empty": ""}
	managed := []string{"kept", "dropped", "dropped", "gone"}
	changes := ownership.DiffTags(have, want, managed)
	if diff := cmp.Diff(ownership.TagChanges{Set: tags{"changed": "2", "empty": ""}, Remove: []string{"dropped"}}, changes); diff != "" {
		t.Error(diff)
	}
	after := changes.AppliedTo(have)
	if !ownership.DiffTags(after, want, managed).Empty() || after["theirs"] != "1" || have["changed"] != "1" {
		t.Errorf("the changes made %v of %v", after, have)
	}
}
