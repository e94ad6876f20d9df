package live

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/internal/cli/manifest"
	"github.com/cluster-api-berth/berth/internal/cli/plan"
	"github.com/cluster-api-berth/berth/internal/cloud/view"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/observe"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/internal/pool/translate"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/lookup"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/network"
	"github.com/cluster-api-berth/berth/pkg/placement"
)

const poolsAtOnce = 4

// observeAll reads each pool through a view, as the manager does.
func (r *regionReader) observeAll(ctx context.Context, facts map[*manifest.Cluster]plan.Reported) error {
	// No poll runs, and nothing that is read gets old while the command does.
	aws := view.New(view.Options{AWS: r.config, Interval: time.Hour, Parallel: poolsAtOnce, Clock: clock.RealClock{}, Wake: func(view.Pool) {}})
	networks := map[*manifest.Cluster]placement.Facts{}
	reads, readCtx := errgroup.WithContext(ctx)
	reads.SetLimit(poolsAtOnce)
	for _, i := range r.indexes {
		p := &r.input.Pools[i]
		if _, merged := networks[p.Cluster]; !merged {
			networks[p.Cluster] = plan.NewNetwork(p.Cluster, facts[p.Cluster]).Facts
		}
		reader := factReader{network: networks[p.Cluster], types: facts[p.Cluster].InstanceTypes}
		reads.Go(func() (err error) {
			// The view has pools of one name take turns, which only their writes need.
			reader.Visit = aws.Visit(view.Pool{Name: strconv.Itoa(i)}, user, r.region)
			defer reader.End()
			r.input.Live[i], err = r.observe(readCtx, reader, p)
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return err
	}
	return r.readInstances(ctx)
}

// factReader answers with the network that the plan has read, which may be one that CAPA is yet to make.
type factReader struct {
	*view.Visit
	network placement.Facts
	types   map[string]network.InstanceType
}

func (f factReader) Network(context.Context, placement.Facts, placement.Request) (placement.Facts, error) {
	return f.network, nil
}

func (f factReader) InstanceTypes(context.Context, []string) (map[string]network.InstanceType, error) {
	return f.types, nil
}

func (r *regionReader) observe(ctx context.Context, reader factReader, p *manifest.Pool) (plan.Seen, error) {
	desired := r.input.Desired(p)
	desired.Cluster.Spec.Region, desired.Owner.FromCAPA = r.region, desired.Owner.FromCAPA || !r.Stored
	if err := r.readBootstrap(ctx, p, desired); err != nil {
		return plan.Seen{}, err
	}
	found := observe.Resources(ctx, reader, desired, 0)
	if found.Err == nil && (!found.Running() || desired.Template != nil && found.Template() == nil && found.External == nil) {
		// The view lists by tag. The manager learns of a name that another has taken when its creation fails.
		found = observe.Resources(ctx, reader, desired, pool.FreshGroups|pool.FreshTemplates)
	}
	if err := cmp.Or(found.Err, found.Templates.Err); err != nil {
		return plan.Seen{}, Failure(r.region, err)
	}
	if !r.Stored {
		desired.Owner.FromCAPA = adopts(desired.Owner, &found)
	}
	if desired.Group != nil && desired.Owner.FromCAPA && !found.Running() && slices.Contains(found.Taken, p.Name) {
		r.note("%s would not adopt the group %s, which is another's", p.Key(), p.Name)
	}
	var facts observe.FactReader = reader
	if desired.UsesExternalTemplate() {
		// Its instance type was not known when the network was read.
		facts = reader.Visit
	}
	return plan.Seen{Desired: desired, Observed: &pool.Observed{Resources: found, Facts: observe.Facts(ctx, facts, desired, &found, 0)}}, nil
}

// adopts says that what was found is not Berth's yet.
func adopts(owner ownership.Pool, found *pool.Resources) bool {
	if current, _ := found.Serving(); current != nil {
		return owner.Claim(current.Tags) == ownership.Adoptable
	}
	return len(found.Groups) > 0 && owner.Claim(found.Groups[0].Tags) == ownership.Adoptable
}

// readBootstrap takes the data from the files, or else from the management cluster. Without either, it is taken to be as it was.
func (r *regionReader) readBootstrap(ctx context.Context, p *manifest.Pool, desired *pool.Desired) error {
	inFiles := !p.Bootstrap.Sketched && !p.Bootstrap.Unread
	if name := p.Bootstrap.Secret; !inFiles {
		if desired.Bootstrap = p.Bootstrap.WithoutData(); r.Secrets == nil || name == "" || desired.Template == nil || desired.Deleting {
			return nil
		}
		var secret corev1.Secret
		switch err := r.Secrets.Get(ctx, client.ObjectKey{Namespace: p.Namespace, Name: name[len(p.Namespace)+1:]}, &secret); {
		case apierrors.IsForbidden(err):
			r.note("the bootstrap Secrets may not be read, so their data is taken to be what the launch templates hold")
		case client.IgnoreNotFound(err) != nil:
			return fmt.Errorf("reading the management cluster: %w", err)
		case secret.Data["value"] != nil:
			desired.Bootstrap = translate.Bootstrap(name, secret.Data["value"], string(secret.Data["format"]))
		}
	}
	if desired.UsesBucket() {
		// What points to the bucket depends on the manager's own credentials.
		desired.Bootstrap = p.Bootstrap.WithoutData()
	}
	return nil
}

// readInstances asks for those of all pools together.
func (r *regionReader) readInstances(ctx context.Context) error {
	eachInstance := func(visit func(*pool.Observed, string)) {
		for _, i := range r.indexes {
			observed := r.input.Live[i].Observed
			for _, group := range observed.AllGroups() {
				for _, instance := range group.Instances {
					visit(observed, instance.ID)
				}
			}
		}
	}
	var ids []string
	eachInstance(func(observed *pool.Observed, id string) {
		ids, observed.Instances.Value = append(ids, id), map[string]lookup.Instance{}
	})
	all, err := lookup.Instances(ctx, r.clients.EC2, ids)
	if err != nil {
		return Failure(r.region, err)
	}
	eachInstance(func(observed *pool.Observed, id string) { observed.Instances.Value[id] = all[id] })
	return nil
}

func (r *regionReader) note(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}
