package live

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/cli/manifest"
	"github.com/cluster-api-berth/berth/internal/cli/plan"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/eks"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/launchtemplate"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/lookup"
)

func (r *regionReader) identity(pool *manifest.Pool) ownership.Pool {
	identity := ownership.Pool{Kind: pool.Kind, Namespace: pool.Namespace, Cluster: pool.Cluster.Name, Name: pool.Name}
	if pool.Cluster.ControlPlaneName != "" {
		// The default is the one that CAPA writes into a control plane.
		identity.EKSCluster = cmp.Or(pool.Cluster.Infrastructure.EKSClusterName, pool.Namespace+"_"+pool.Cluster.ControlPlaneName)
	}
	if pool.Group != nil {
		identity.FromCAPA = !r.stored || ownership.FromCAPA(pool.Group)
	} else {
		identity.FromCAPA = !r.stored || ownership.FromCAPA(pool.Nodegroup)
	}
	return identity
}

func (r *regionReader) readRunning(ctx context.Context) error {
	nodegroups, err := r.readNodegroups(ctx)
	if err != nil {
		return err
	}
	var names []string
	for _, i := range r.indexes {
		if pool := &r.input.Pools[i]; pool.Group != nil {
			candidates := r.identity(pool).GroupNames()
			names = append(names, candidates[:]...)
		} else if nodegroups[i] != nil {
			names = append(names, nodegroups[i].GroupNames...)
		}
	}
	found, err := autoscaling.Read(ctx, r.clients.AutoScaling, names)
	if err != nil {
		return err
	}
	groups := map[string]*autoscaling.Group{}
	var instanceIDs []string
	for i := range found {
		groups[found[i].Name] = &found[i]
		for _, instance := range found[i].Instances {
			instanceIDs = append(instanceIDs, instance.ID)
		}
	}
	if err := r.dropNamesakes(ctx, groups); err != nil {
		return err
	}
	instances, err := lookup.Instances(ctx, r.clients.EC2, instanceIDs)
	if err != nil {
		return err
	}

	for _, i := range r.indexes {
		if pool := &r.input.Pools[i]; pool.Group != nil {
			r.input.Running[i] = r.runningGroup(pool, groups, instances)
		} else if nodegroup := nodegroups[i]; nodegroup != nil {
			r.input.Running[i] = &plan.Running{SubnetIDs: nodegroup.SubnetIDs}
			for _, name := range nodegroup.GroupNames {
				r.input.Running[i].Instances = append(r.input.Running[i].Instances, members(groups[name], instances)...)
			}
		}
	}
	return nil
}

// dropNamesakes finds the pools that, like the controller, may not adopt the
// group of their name, because its launch template shows it to be another's.
func (r *regionReader) dropNamesakes(ctx context.Context, groups map[string]*autoscaling.Group) error {
	var names []string
	candidates := map[string][]*manifest.Pool{}
	for _, i := range r.indexes {
		pool := &r.input.Pools[i]
		if group := groups[pool.Name]; pool.Group != nil && group != nil && r.identity(pool).Claim(group.Tags) == ownership.Adoptable {
			if candidates[pool.Name] = append(candidates[pool.Name], pool); len(candidates[pool.Name]) == 1 {
				names = append(names, pool.Name)
			}
		}
	}
	templates, err := launchtemplate.Read(ctx, r.clients.EC2, names)
	if err != nil {
		return err
	}
	r.namesakes = map[*manifest.Pool]bool{}
	for _, template := range templates {
		if group := groups[template.Name]; group == nil || group.Template.ID != template.ID {
			continue
		}
		versions, err := launchtemplate.ReadVersions(ctx, r.clients.EC2, template.ID)
		if err != nil {
			return err
		}
		for _, pool := range candidates[template.Name] {
			if len(versions) > 0 && r.identity(pool).BelongsToNamesake(template.Tags, versions[len(versions)-1].BootstrapSecret) {
				r.namesakes[pool] = true
				r.notes = append(r.notes, fmt.Sprintf("%s/%s would not adopt the group %s, whose launch template is another pool's", pool.Namespace, pool.Name, pool.Name))
			}
		}
	}
	return nil
}

func (r *regionReader) runningGroup(pool *manifest.Pool, groups map[string]*autoscaling.Group, instances map[string]lookup.Instance) *plan.Running {
	identity := r.identity(pool)
	var own *autoscaling.Group
	best := ownership.Foreign
	for _, name := range identity.GroupNames() {
		if group := groups[name]; group != nil && identity.Claim(group.Tags) > best && (name != pool.Name || !r.namesakes[pool]) {
			own, best = group, identity.Claim(group.Tags)
		}
	}
	if own == nil {
		return nil
	}
	return &plan.Running{
		SubnetIDs: own.SubnetIDs, Instances: members(own, instances), Static: slices.Contains(own.Suspended, "AZRebalance"),
		Held: pool.Group.Annotations[v1beta2.ApprovePlacementAnnotation] != "true" && ownership.Held(&pool.Group.Spec, pool.MachinePool.Spec.FailureDomains, own.Tags),
	}
}

func members(group *autoscaling.Group, instances map[string]lookup.Instance) []plan.Instance {
	if group == nil {
		return nil
	}
	var running []plan.Instance
	for _, instance := range group.Instances {
		if !instance.Leaving {
			running = append(running, plan.Instance{Zone: instance.Zone, SubnetID: instances[instance.ID].SubnetID})
		}
	}
	return running
}

// readNodegroups returns a list that runs parallel to all the input's pools.
func (r *regionReader) readNodegroups(ctx context.Context) ([]*eks.Nodegroup, error) {
	nodegroups := make([]*eks.Nodegroup, len(r.input.Pools))
	// EKS describes one nodegroup a call.
	const callsAtOnce = 4
	calls, ctx := errgroup.WithContext(ctx)
	calls.SetLimit(callsAtOnce)
	for _, i := range r.indexes {
		if pool := &r.input.Pools[i]; pool.Nodegroup != nil && pool.Cluster.ControlPlaneName != "" {
			calls.Go(func() (err error) {
				nodegroups[i], err = r.readNodegroup(ctx, pool)
				return err
			})
		}
	}
	return nodegroups, calls.Wait()
}

func (r *regionReader) readNodegroup(ctx context.Context, pool *manifest.Pool) (*eks.Nodegroup, error) {
	identity := r.identity(pool)
	names := identity.NodegroupNames(cmp.Or(pool.Nodegroup.Spec.EKSNodegroupName, identity.DefaultNodegroupName()))
	if names[1] == pool.Nodegroup.Status.NodegroupName {
		slices.Reverse(names[:])
	}
	for _, name := range names {
		nodegroup, err := eks.Read(ctx, r.clients.EKS, identity.EKSCluster, name)
		if err != nil {
			return nil, err
		}
		if nodegroup != nil && nodegroup.Status != eks.Deleting && identity.Claim(nodegroup.Tags) != ownership.Foreign {
			return nodegroup, nil
		}
	}
	return nil, nil
}
