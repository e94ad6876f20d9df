package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/cli/doctor"
	"github.com/cluster-api-berth/berth/internal/cli/live"
	"github.com/cluster-api-berth/berth/internal/cloud/awserr"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
)

const (
	// CheckRollout may be skipped for a pool whose manager will never finish.
	CheckRollout = "rollout"
	// releasing is the value of Berth's pause annotation while a release is under way.
	releasing = "releasing"
	// letGo is the time that a reconcile in flight gets to end, once its pool is paused.
	letGo = 3 * time.Second
)

// Release gives some pools back to CAPA.
type Release struct {
	Client  client.Client
	Account *live.Account
	Site    *doctor.Site
	Pools   []*Pool
	Skip    []string
	// ByPatch says that the change will come from Git, and so cannot include a repair in the cluster.
	ByPatch bool
	// Reread reads the site again.
	Reread func(context.Context) (*doctor.Site, error)

	checked map[*Pool]*review
}

// Check changes nothing. The pools may be released if its report is healthy.
func (r *Release) Check(ctx context.Context) (doctor.Report, error) {
	var report doctor.Report
	r.checked = map[*Pool]*review{}
	for _, pool := range r.Pools {
		if !ownership.HandedOver(pool.Object) && !ownership.RunWithoutHandOver(pool.Object) {
			report.Add(pool.Key(), "it is not Berth's, so there is nothing to do", nil)
			continue
		}
		v, err := r.review(ctx, r.Site, pool)
		if err != nil {
			return report, err
		}
		r.checked[pool] = v
		report.Add(pool.Key(), "", v.findings)
	}
	return report, nil
}

func (r *Release) review(ctx context.Context, site *doctor.Site, pool *Pool) (*review, error) {
	region, err := r.Account.Region(pool.Cluster.Infrastructure.Region)
	if err != nil {
		return nil, err
	}
	v := newReview(site, pool, r.Account.Clients(region))
	if why := site.WhyCAPAWouldNotRun(pool.Object); why != "" && !slices.Contains(r.Skip, CheckCAPA) {
		v.refuse("see `berth doctor`, and the manual's page on switching from CAPA", "CAPA would not be its one controller: %s", why)
	}
	v.reviewRollout(slices.Contains(r.Skip, CheckRollout))
	if err := v.reviewMachines(ctx, r.Client, slices.Contains(r.Skip, CheckRollout)); err != nil {
		return nil, fmt.Errorf("reading the Machines of %s: %w", pool.Key(), err)
	}
	if err := v.run(ctx); err != nil {
		return nil, live.Failure(region, err)
	}
	if r.ByPatch && v.repairsInCluster() {
		v.refuse("suspend the sync, release the pool with --patch=false, and then remove the annotation "+clusterv1.PausedAnnotation+" in Git",
			"a patch in Git cannot make that repair")
	}
	if err := r.Client.Patch(ctx, pool.Object.DeepCopy(), v.handBack(), client.DryRunAll); err != nil {
		v.refuse("change what the message names", "the API server would refuse the pool without its annotation: %v", err)
	}
	if !v.refused() {
		v.add(doctor.OK, "", "CAPA would replace no node")
	}
	return v, nil
}

// handBack is the last write of a release. The manager's mark stays, and tells doctor that the pool was not left by accident.
func (v *review) handBack() patch {
	changes := annotations{clusterv1.PausedAnnotation: nil, ownership.TakenOverAnnotation: new("true")}
	if paused := v.annotation(infrav1.PausedAnnotation); paused != nil && *paused == releasing {
		changes[infrav1.PausedAnnotation] = nil
	}
	maps.Copy(changes, v.annotations)
	p := annotate(changes)
	p.Spec.Scaling = v.scaling
	return p
}

// PrintPatches writes a kustomize patch for each pool that Check found to be Berth's, and changes nothing.
func (r *Release) PrintPatches(out io.Writer) error {
	for _, pool := range r.Pools {
		if v := r.checked[pool]; v != nil {
			p := v.handBack()
			if pool.annotation(ownership.TakenOverAnnotation) != nil {
				delete(p.Metadata.Annotations, ownership.TakenOverAnnotation)
			}
			if err := p.print(out, pool); err != nil {
				return err
			}
		}
	}
	return nil
}

// Run stops Berth's work on the pools, checks and repairs them while neither controller runs
// them, and then lets CAPA in. A pool for which any of that fails stays with Berth.
func (r *Release) Run(ctx context.Context) doctor.Report {
	var report doctor.Report
	pools := slices.DeleteFunc(slices.Clone(r.Pools), func(pool *Pool) bool { return r.checked[pool] == nil })
	if len(pools) == 0 {
		return report
	}
	site, stopErr := r.stopBerth(ctx, pools)
	for _, pool := range pools {
		err := stopErr
		if err == nil {
			err = r.finish(ctx, site, pool)
		}
		var found findings
		if err != nil {
			found.refuse("run the command again", "it was not released: %s", awserr.Words(err))
			if err := r.resumeBerth(context.WithoutCancel(ctx), pool); err != nil {
				found.refuse("remove its annotation "+infrav1.PausedAnnotation, "it may still be paused for Berth: %v", err)
			}
		}
		report.Add(pool.Key(), "it is released, and CAPA runs it", found)
	}
	return report
}

func (r *Release) stopBerth(ctx context.Context, pools []*Pool) (*doctor.Site, error) {
	for _, pool := range pools {
		if pool.annotation(infrav1.PausedAnnotation) == nil {
			if err := r.Client.Patch(ctx, pool.Object.DeepCopy(), annotate(annotations{infrav1.PausedAnnotation: new(releasing)})); err != nil {
				return nil, err
			}
		}
	}
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-time.After(letGo):
		return r.Reread(ctx)
	}
}

// resumeBerth leaves a pause that was the user's own.
func (r *Release) resumeBerth(ctx context.Context, pool *Pool) error {
	if paused := pool.annotation(infrav1.PausedAnnotation); paused != nil && *paused != releasing {
		return nil
	}
	return client.IgnoreNotFound(r.Client.Patch(ctx, pool.Object.DeepCopy(), annotate(annotations{infrav1.PausedAnnotation: nil})))
}

func (r *Release) finish(ctx context.Context, site *doctor.Site, checked *Pool) error {
	pools, err := Selection{Names: []string{checked.Kind + "/" + checked.Key()}}.From(site)
	if err != nil {
		return err
	}
	v, err := r.review(ctx, site, pools[0])
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(v.findings, isProblem); at >= 0 {
		return errors.New(v.findings[at].Message)
	}
	object := v.Object.DeepCopy()
	if len(v.status) > 0 {
		if err := r.Client.Status().Patch(ctx, object, patch{Status: v.status}.ifUnchanged(object)); err != nil {
			return fmt.Errorf("repairing its status: %w", err)
		}
	}
	if v.retire {
		if err := v.retireMachines(ctx, r.Client); err != nil {
			return fmt.Errorf("removing its Machines: %w", err)
		}
	}
	for _, group := range v.hooked {
		if _, err := autoscaling.SetHooks(ctx, v.aws.AutoScaling, group, []autoscaling.Hook{{Name: drainHook}}, nil, []string{drainHook}); err != nil {
			return err
		}
	}
	// A write since the second check would show that the manager had not let go.
	return r.Client.Patch(ctx, object, v.handBack().ifUnchanged(object))
}
