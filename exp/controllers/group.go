package controllers

import (
	"cmp"
	"context"
	"errors"
	"strconv"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/cluster-api/util/annotations"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/cloud/awserr"
	"github.com/cluster-api-berth/berth/internal/pool/translate"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
)

// groupPass is a pass over an AWSMachinePool.
type groupPass struct {
	*pass
	pool *v1beta2.AWSMachinePool
}

func (g *groupPass) common() (*v1beta2.PoolSpec, *v1beta2.PoolStatus) {
	return &g.pool.Spec.PoolSpec, &g.pool.Status.PoolStatus
}

func (g *groupPass) ownFields() []string {
	if g.pool.Spec.Placement != nil {
		return []string{"spec.placement"}
	}
	return nil
}

func (g *groupPass) apply(ctx context.Context) error {
	found, err := g.findGroups(ctx)
	if err != nil {
		return err
	}
	if len(found.own) == 0 {
		return g.create(ctx, found)
	}
	group := found.own[0]
	g.pool.Status.GroupName, g.pool.Status.ASGStatus = group.Name, group.Status
	if group.Status != "" {
		return g.firstOf(g.listMembers(ctx, found.own[:1]),
			waiting(v1beta2.DeletingReason, "Someone else is deleting group %s. Berth makes it again afterwards", group.Name))
	}
	if err := g.claim(ctx); err != nil {
		return err
	}
	// From here on no step waits for another: a pool that cannot be placed still
	// scales and gets its join tokens, and one with a bad template still moves.
	where := g.placeGroup(ctx, group.SubnetIDs)
	held := g.holds(group, where)
	tagErr := g.ensureTags(ctx, group, held)
	if tagErr != nil && !isOwned(group) {
		return tagErr
	}
	wish := g.wish(found)
	template, templateErr := g.template(ctx, wish, where)
	results := []error{
		g.observe(ctx, group), g.resize(ctx, group), g.configure(ctx, group, template, where, held), tagErr,
		g.suspend(ctx, group), g.deleteGroups(ctx, found.own[1:]), g.checkLaunches(ctx, group),
	}
	hookErr := g.ensureHooks(ctx, found.own[:1])
	if template != nil {
		g.report(v1beta2.InstanceRefreshStartedCondition, g.roll(ctx, group, template))
		g.report(v1beta2.LaunchTemplateReadyCondition, g.prune(ctx, wish, group, template))
	}
	if !g.again && errors.Join(tagErr, templateErr, hookErr) == nil {
		g.closeLedgers()
	}
	return g.firstOf(results...)
}

func (g *groupPass) create(ctx context.Context, found foundGroups) error {
	where := g.placeGroup(ctx, nil)
	size, sizeErr := g.wantedSize(ptr.Deref(g.machinePool.Spec.Replicas, 1))
	if err := cmp.Or(where.err, sizeErr); err != nil {
		return err
	}
	if found.freeName == "" {
		names := g.owner.GroupNames()
		return blocked(v1beta2.NotOwnedReason, "The groups %s and %s exist and are not this pool's; give the pool another name", names[0], names[1])
	}
	template, err := g.template(ctx, g.wish(found), where)
	if err != nil {
		return err
	}

	group := autoscaling.Group{Name: found.freeName, Size: size, Config: autoscaling.ConfigFor(&g.pool.Spec, template.reference(), where.subnetIDs)}
	if group.Tags = g.owner.Tags(group.Name, g.additionalTags()); len(group.Tags) >= autoscaling.TagsPerCall {
		group.Tags = g.owner.Tags(group.Name, nil)
	}
	group.Tags[rolloutTag] = rollout{settled: template.wantedConfig()}.String()
	hooks := autoscaling.HooksFor(g.spec.LifecycleHooks)
	err = autoscaling.Create(ctx, g.aws.AutoScaling, group, hooks)
	switch err = g.changed(ctx, &group, "Created", err); {
	case err == nil:
		g.aws.PutHooks(group.Name, hooks)
	case !awserr.Is(err, "AlreadyExists"):
		return err
	}
	return errAgain
}

func (g *groupPass) placeGroup(ctx context.Context, current []string) placed {
	return g.place(ctx, translate.MachinePool(g.pool, g.machinePool, g.cluster), current, &g.pool.Spec.AWSLaunchTemplate)
}

func (g *groupPass) wish(found foundGroups) *templateWish {
	spec := &g.pool.Spec
	wish := &templateWish{
		settings: &spec.AWSLaunchTemplate, capaName: g.pool.Name, mayAdopt: !found.namesake,
		ignition: spec.Ignition, instanceType: spec.AWSLaunchTemplate.InstanceType,
	}
	if mix := spec.MixedInstancesPolicy; wish.instanceType == "" && mix != nil && len(mix.Overrides) > 0 {
		wish.instanceType = mix.Overrides[0].InstanceType
	}
	if len(found.own) > 0 {
		wish.inUse = found.own[0].Template.ID
	}
	return wish
}

func (g *groupPass) template(ctx context.Context, wish *templateWish, where placed) (*poolTemplate, error) {
	wish.vpcID = where.vpcID()
	var err error
	if wish.bootstrap, err = g.readBootstrapData(ctx); err == nil {
		// Such a version would fail every launch in the edge zone.
		err = checkEnclaves(wish.settings, where.Subnets)
	}
	if err != nil {
		g.report(v1beta2.LaunchTemplateReadyCondition, err)
		return nil, err
	}
	return g.ensureTemplate(ctx, wish)
}

// reference is how a group names the template.
func (t *poolTemplate) reference() autoscaling.TemplateRef {
	if t.pinned {
		return autoscaling.TemplateRef{ID: t.ID, Version: strconv.FormatInt(t.wanted, 10)}
	}
	return autoscaling.TemplateRef{ID: t.ID, Version: autoscaling.Latest}
}

// observe copies what Cluster API and users read of a running group.
func (g *groupPass) observe(ctx context.Context, group *autoscaling.Group) error {
	g.provisioned()
	g.pool.Spec.ProviderID = group.ARN
	g.pool.Status.InfrastructureMachineKind, g.pool.Status.Instances = "", nil
	for _, instance := range group.Instances {
		g.pool.Status.Instances = append(g.pool.Status.Instances, v1beta2.InstanceStatus{InstanceID: instance.ID})
	}
	return g.listMembers(ctx, []*autoscaling.Group{group})
}

// wantedSize takes the size that an autoscaler would want to keep.
func (g *groupPass) wantedSize(current int32) (autoscaling.Size, error) {
	size := autoscaling.Size{Min: g.pool.Spec.MinSize, Max: g.pool.Spec.MaxSize, Desired: ptr.Deref(g.machinePool.Spec.Replicas, 1)}
	if annotations.ReplicasManagedByExternalAutoscaler(g.machinePool) {
		size.Desired = min(max(current, size.Min), size.Max)
	}
	if size.Desired < size.Min || size.Desired > size.Max {
		return size, blocked(v1beta2.ReplicasOutOfBoundsReason, "MachinePool %s asks for %d replicas, outside minSize %d and maxSize %d; change one of them",
			g.machinePool.Name, size.Desired, size.Min, size.Max)
	}
	return size, nil
}

func (g *groupPass) resize(ctx context.Context, group *autoscaling.Group) error {
	autoscaled := annotations.ReplicasManagedByExternalAutoscaler(g.machinePool)
	if autoscaled && (group.Min != g.pool.Spec.MinSize || group.Max != g.pool.Spec.MaxSize) {
		// The clamp must be of the size that the autoscaler chose last.
		var err error
		if group, err = g.reread(ctx, group); err != nil {
			return err
		}
	}
	size, err := g.wantedSize(group.Desired)
	if err != nil {
		return err
	}
	if called, err := autoscaling.Resize(ctx, g.aws.AutoScaling, group, size); called {
		return g.changed(ctx, group, "Resized", err)
	}
	if autoscaled {
		return g.copyReplicas(ctx, size.Desired)
	}
	return nil
}

func (g *groupPass) suspend(ctx context.Context, group *autoscaling.Group) error {
	if called, err := autoscaling.SetSuspended(ctx, g.aws.AutoScaling, group, g.pool.Spec.SuspendProcesses); called {
		return g.changed(ctx, group, "Changed the suspended processes of", err)
	}
	return nil
}

// checkLaunches asks why a group is short only once it has been for a poll interval.
func (g *groupPass) checkLaunches(ctx context.Context, group *autoscaling.Group) error {
	if int(group.Desired) <= len(group.Instances) || !g.lasted(shortfallTimer, g.PollInterval) {
		return nil
	}
	failure, err := g.aws.LaunchFailure(ctx, group.Name)
	if err == nil && failure != "" {
		return blocked(v1beta2.LaunchFailedReason, "Group %s has %d of %d instances: %s", group.Name, len(group.Instances), group.Desired, failure)
	}
	return err
}

func (g *groupPass) prune(ctx context.Context, wish *templateWish, group *autoscaling.Group, template *poolTemplate) error {
	inUse := func(group *autoscaling.Group) []int64 {
		numbers := []int64{versionNumber(group.Template.Version)}
		for _, instance := range group.Instances {
			if instance.Template.ID == template.ID {
				numbers = append(numbers, versionNumber(instance.Template.Version))
			}
		}
		return numbers
	}
	return g.pruneVersions(ctx, wish, template, inUse(group), func() ([]int64, error) {
		now, err := g.reread(ctx, group)
		if err != nil {
			return nil, err
		}
		return inUse(now), nil
	})
}

// changed follows a write to a group. Even one that failed may have taken effect.
func (p *pass) changed(ctx context.Context, group *autoscaling.Group, what string, err error) error {
	p.aws.GroupsChanged(group.Name)
	return p.wrote(ctx, what+" group "+group.Name, err)
}

// reread asks AWS for a group, where the last poll is not recent enough.
func (p *pass) reread(ctx context.Context, group *autoscaling.Group) (*autoscaling.Group, error) {
	p.aws.GroupsChanged(group.Name)
	found, err := p.aws.Groups(ctx, group.Name)
	if err != nil {
		return nil, err
	}
	// The view does not wake the pool for what the pool itself read.
	if len(found) == 0 || found[0].ARN != group.ARN {
		return nil, errAgain
	}
	p.again = p.again || found[0] != group
	return found[0], nil
}
