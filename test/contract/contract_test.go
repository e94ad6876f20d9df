package contract

import (
	"context"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/cluster-api-berth/berth/test/awsfake"
)

const eksCluster = "contract"

func standIn(t *testing.T, options awsfake.Options) *world {
	cloud := awsfake.New(options)
	server := httptest.NewServer(cloud)
	t.Cleanup(server.Close)
	region := cloud.Default()
	target := Target{
		Config: cloud.Config(), Run: "run", Network: region.AddNetwork("net"), Image: awsfake.DefaultImage,
		EKSCluster: eksCluster, NodeRole: region.Account.AddRole("nodes", awsfake.Trust{}), Bucket: "bucket",
		Pause: func(context.Context) { cloud.Advance(5 * time.Second) },
	}
	target.Config.HTTPClient, target.Config.BaseEndpoint = server.Client(), &server.URL
	target.Config.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
	region.AddEKSCluster(eksCluster, "1.33", target.Network)
	region.Account.AddBucket(target.Bucket)
	name := strings.ToLower(strings.ReplaceAll(t.Name()[strings.LastIndex(t.Name(), "/")+1:], "_", "-"))
	w := newWorld(t.Context(), target, name, func(problem string) { t.Error(problem) })
	w.cloud, w.region = cloud, region
	return w
}

func runCase(t *testing.T, c Case, target Target) {
	result := c.Run(t.Context(), target)
	if err := Sweep(t.Context(), target); err != nil {
		t.Error(err)
	}
	for _, problem := range result.Problems {
		t.Error(problem)
	}
	if result.Skipped != "" {
		t.Skip(result.Skipped)
	}
}

// The stand-in takes its time here, so that a case which does not wait fails.
func TestContractOnTheStandIn(t *testing.T) {
	for _, c := range Cases {
		t.Run(c.Name, func(t *testing.T) {
			w := standIn(t, awsfake.Options{Timing: awsfake.Timing{
				Launch: time.Minute, Terminate: time.Minute, GroupDelete: time.Minute,
				NodegroupCreate: 2 * time.Minute, NodegroupUpdate: time.Minute, NodegroupDelete: 2 * time.Minute, DesiredSizeLag: time.Minute,
			}})
			w.region.EditSubnet(w.network.Public[0].ID, func(s *types.Subnet) { s.MapPublicIpOnLaunch = new(false) })
			runCase(t, c, w.target)
			equal(w, "what is left", len(w.region.Groups())+len(w.region.Templates())+len(w.region.Nodegroups())+len(w.region.Account.Objects("bucket")), 0)
		})
	}
}

func TestASweepTakesOnlyItsOwnRun(t *testing.T) {
	w := standIn(t, awsfake.Options{})
	leave := Case{Name: "leave", run: func(w *world) {
		w.createGroup()
		ok(w.eks.CreateNodegroup(w.ctx, w.nodegroupInput()))
		objects(w)
	}}
	counts := func() []int {
		return []int{len(w.region.Groups()), len(w.region.Templates()), len(w.region.Nodegroups()), len(w.region.Account.Objects("bucket"))}
	}
	w.createGroup()
	w.region.Account.AddRole(w.roleName(), awsfake.Trust{})
	other := w.target
	other.Run += "2"
	equal(w, "the other run", leave.Run(w.ctx, other), Result{})
	before := counts()
	equal(w, "this run", leave.Run(w.ctx, w.target), Result{})
	equal(w, "the sweep", Sweep(w.ctx, w.target), nil)
	equal(w, "what is left", counts(), before)
	equal(w, "an untagged role of the run's name stays", w.region.Account.Role(w.roleName()) != nil, true)
}
