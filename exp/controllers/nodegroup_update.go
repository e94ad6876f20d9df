package controllers

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/cluster-api/util/annotations"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/cloud/awserr"
	"github.com/cluster-api-berth/berth/internal/digest"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/eks"
)

// failedUpdatePause is long, since each attempt at an upgrade launches and drains nodes.
const failedUpdatePause = time.Hour

// update starts one update at a time: configuration first, since scaling must not wait for an upgrade.
func (n *nodegroupPass) update(ctx context.Context, plan blueprint, current *member, moving bool) error {
	if current.Status == eks.Updating {
		return n.updating(current)
	}
	if current.Status != eks.Active && current.Status != eks.Degraded {
		return nil
	}
	size, sizeErr := n.wantedSize(current)
	var copyErr error
	if n.autoscaled() {
		copyErr = n.copyReplicas(ctx, size.Desired)
	}
	if sizeErr != nil || n.autoscaled() && size.Min == current.Min && size.Max == current.Max {
		// EKS learns of an autoscaler's size by itself.
		size = current.Size
	}

	updates := &n.pool.Status.Updates
	config, configErr := eks.ConfigFor(&n.pool.Spec, size), error(nil)
	if current.Equal(config) {
		updates.Config = v1beta2.NodegroupUpdate{}
	} else if configErr = n.attempt(ctx, current, &updates.Config, digest.Of(config), func() (eks.Update, error) {
		return eks.Configure(ctx, n.aws.EKS, current.Nodegroup, config)
	}); !isObstacle(configErr) {
		return n.firstOf(configErr, sizeErr, copyErr)
	}

	var upgradeErr error
	if release := n.wantedRelease(plan, current); release == (eks.Release{}) {
		updates.Version = v1beta2.NodegroupUpdate{}
	} else if !moving && plan.templateErr == nil {
		upgradeErr = n.attempt(ctx, current, &updates.Version, digest.Of(release), func() (eks.Update, error) {
			return eks.Upgrade(ctx, n.aws.EKS, current.Nodegroup, release)
		})
	}
	return n.firstOf(configErr, upgradeErr, sizeErr, copyErr)
}

// attempt starts an update towards target, unless the recorded one is running or failed lately.
func (n *nodegroupPass) attempt(ctx context.Context, current *member, record *v1beta2.NodegroupUpdate, target string, start func() (eks.Update, error)) error {
	if record.ID != "" && record.Target == target {
		last, err := n.aws.Update(ctx, current.Nodegroup, record.ID)
		switch {
		case err != nil:
			return err
		case last.Running:
			return n.updating(current)
		case last.Failed && !n.lasted(timer("failed update "+last.ID), failedUpdatePause):
			return blocked(v1beta2.UpdateFailedReason, "Update %s of nodegroup %s failed: %s. Remove the cause. Berth tries again in an hour, or when the pool asks for something else",
				last.ID, current.Name, inWords(last.Issues))
		case !last.Failed && !n.lasted(timer("finished update "+last.ID), n.settle):
			// The nodegroup was most likely read before the update ended.
			n.aws.NodegroupChanged(current.Cluster, current.Name)
			n.again = true
			return n.updating(current)
		}
	}
	started, err := start()
	if n.wrote(ctx, "Updated nodegroup "+current.Name, err) != nil || !started.Running {
		n.aws.NodegroupChanged(current.Cluster, current.Name)
		if awserr.Is(err, "ResourceInUseException") {
			return n.updating(current)
		}
		return err
	}
	*record = v1beta2.NodegroupUpdate{ID: started.ID, Target: target}
	n.aws.PutUpdate(started)
	n.expect(ctx, current.Nodegroup, eks.Updating)
	return n.updating(current)
}

// updating is no fault: the nodegroup goes on serving.
func (n *nodegroupPass) updating(current *member) error {
	n.setCondition(v1beta2.EKSNodegroupReadyCondition, metav1.ConditionTrue, v1beta2.UpdatingReason, "EKS is updating nodegroup "+current.Name)
	return nil
}

func (n *nodegroupPass) autoscaled() bool {
	return annotations.ReplicasManagedByExternalAutoscaler(n.machinePool)
}

// wantedSize takes the running nodegroup, if there is one. A bound that the pool leaves open gives way.
func (n *nodegroupPass) wantedSize(running *member) (eks.Size, error) {
	scaling := ptr.Deref(n.pool.Spec.Scaling, v1beta2.Scaling{})
	size := eks.Size{Min: 1, Max: 1, Desired: ptr.Deref(n.machinePool.Spec.Replicas, 1)}
	if running != nil {
		size.Min, size.Max = running.Min, running.Max
	}
	if n.autoscaled() {
		if running != nil {
			size.Desired = running.desired()
		}
		size.Desired = max(size.Desired, ptr.Deref(scaling.MinSize, 0))
		size.Desired = min(size.Desired, ptr.Deref(scaling.MaxSize, size.Desired))
	}
	size.Min, size.Max = ptr.Deref(scaling.MinSize, min(size.Min, size.Desired)), ptr.Deref(scaling.MaxSize, max(size.Max, size.Desired))
	switch {
	case size.Desired < size.Min:
		return size, n.outOfBounds(size.Desired, fmt.Sprint("below scaling.minSize ", size.Min))
	case size.Desired > size.Max:
		return size, n.outOfBounds(size.Desired, fmt.Sprint("above scaling.maxSize ", size.Max))
	}
	return size, nil
}

func (n *nodegroupPass) outOfBounds(replicas int32, bound string) error {
	return blocked(v1beta2.ReplicasOutOfBoundsReason, "MachinePool %s asks for %d replicas, %s; change one of them", n.machinePool.Name, replicas, bound)
}

// desired is the size of the nodegroup's group, which an autoscaler sets behind
// EKS's back, except while an upgrade inflates it.
func (m *member) desired() int32 {
	if len(m.groups) == 1 && m.Status != eks.Updating && m.groups[0].Max == m.Max {
		return m.groups[0].Desired
	}
	return m.Desired
}

// wantedRelease returns the zero Release if no upgrade is owed.
func (n *nodegroupPass) wantedRelease(plan blueprint, have *member) eks.Release {
	var release eks.Release
	owed := false
	if template := plan.template; template != nil && template.ID == have.TemplateID {
		running, exists := template.stampOf(versionNumber(have.TemplateVersion))
		wanted, _ := template.stampOf(template.wanted)
		// EKS holds a nodegroup on one version, so even new data needs an upgrade. New tags do not.
		owed = !exists || running.Config != wanted.Config || running.Data != wanted.Data
		release.TemplateVersion = strconv.FormatInt(template.wanted, 10)
	}
	if !plan.hasOwnImage() {
		// EKS leaves open what a missing version means, so it is always sent.
		release.Version, release.AMIVersion = have.Version, n.pool.Spec.AMIVersion
		asked, askedErr := version.ParseGeneric(n.machinePool.Spec.Template.Spec.Version)
		running, runningErr := version.ParseGeneric(have.Version)
		if cmp.Or(askedErr, runningErr) == nil && minorOf(asked).GreaterThan(minorOf(running)) {
			release.Version = minorOf(asked).String()
		} else if askedErr == nil && runningErr == nil && minorOf(asked).LessThan(minorOf(running)) && !n.reported[v1beta2.EKSNodegroupReadyCondition] {
			n.setCondition(v1beta2.EKSNodegroupReadyCondition, metav1.ConditionTrue, v1beta2.ReadyReason,
				fmt.Sprintf("The nodegroup runs Kubernetes %s, and EKS cannot go back to the MachinePool's %s", have.Version, minorOf(asked)))
		}
		owed = owed || release.Version != have.Version || release.AMIVersion != "" && release.AMIVersion != have.AMIVersion
	}
	if !owed {
		return eks.Release{}
	}
	return release
}
