package awsfake

import (
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
)

// found is for a lookup that a test has no reason to see fail.
func found[T any](value T, err *Error) T {
	if err != nil {
		check(err)
	}
	return value
}

// ReplaceInstance kills an instance at once, as a failed health check would. Its group launches another.
// It reports whether the instance existed.
func (r *Region) ReplaceInstance(id string) bool {
	defer r.change()()
	i := find(r.instances(), func(i *Instance) bool { return i.ID == id })
	if i != nil {
		g := found(r.group(&i.Group))
		g.Due = r.cloud.now()
		r.remove(g, i, g.Due)
	}
	return i != nil
}

// Scale sets a group's desired capacity, within its bounds, as an autoscaler would.
func (r *Region) Scale(groupName string, desired int32) {
	defer r.change()()
	g := found(r.group(&groupName))
	g.DesiredCapacity, g.Due = new(min(max(desired, *g.MinSize), *g.MaxSize)), r.cloud.now()
}

// UpdateGroup changes a group as someone at the console would.
func (r *Region) UpdateGroup(in *autoscaling.UpdateAutoScalingGroupInput) {
	defer r.change()()
	found(r.updateGroup(in))
}

// DeleteGroup deletes a group with its instances.
func (r *Region) DeleteGroup(name string) {
	defer r.change()()
	r.startDeleting(found(r.group(&name)), r.cloud.options.Timing.GroupDelete)
}

// DeleteTemplate deletes the launch template with an id or name, and reports whether it existed.
func (r *Region) DeleteTemplate(idOrName string) bool {
	defer r.change()()
	t := r.templateCalled(idOrName)
	r.AllTemplates = without(r.AllTemplates, t)
	return t != nil
}

// FailLaunches makes launches fail with a message, in the given zones or in all. An empty message undoes it.
func (r *Region) FailLaunches(message string, zones ...string) {
	defer r.change()()
	if len(zones) == 0 {
		r.launchFailures = map[string]string{"": message}
	}
	for _, zone := range zones {
		r.launchFailures[zone] = message
	}
}

// FailRefresh fails a group's running instance refresh, and reports whether it had one.
func (r *Region) FailRefresh(groupName, reason string) bool {
	defer r.change()()
	g := found(r.group(&groupName))
	running := g.activeRefresh() != nil
	if running {
		g.endRefresh(astypes.InstanceRefreshStatusFailed, reason, r.cloud.now())
	}
	return running
}

// FailNextNodegroup makes the next nodegroup end in CREATE_FAILED, with no Auto Scaling group.
func (r *Region) FailNextNodegroup(code ekstypes.NodegroupIssueCode, message string) {
	defer r.change()()
	r.nextNodegroupFailure = &ekstypes.Issue{Code: code, Message: &message}
}

// FailNextUpdate makes the next update of a nodegroup fail and change nothing.
func (r *Region) FailNextUpdate(code ekstypes.ErrorCode, message string) {
	defer r.change()()
	r.nextUpdateFailure = &ekstypes.ErrorDetail{ErrorCode: code, ErrorMessage: &message}
}

// SetHealthIssues replaces a nodegroup's issues. While it has any, it is DEGRADED and not ACTIVE.
func (r *Region) SetHealthIssues(cluster, name string, issues ...ekstypes.Issue) {
	defer r.change()()
	found(r.nodegroup(&cluster, &name)).Health.Issues = issues
}

// UpgradeEKSCluster sets an EKS cluster's version.
func (r *Region) UpgradeEKSCluster(name, version string) {
	defer r.change()()
	found(r.cluster(&name)).Version = &version
}

// EditSubnet changes what EC2 reports of a subnet, such as its tags or free addresses.
func (r *Region) EditSubnet(id string, edit func(*ec2types.Subnet)) {
	defer r.change()()
	edit(r.subnet(id))
}

// SetPublic gives a subnet a route to an internet gateway, or takes it away. MapPublicIpOnLaunch stays.
func (r *Region) SetPublic(subnetID string, public bool) {
	defer r.change()()
	r.routeTableOf(subnetID).Routes = routes(public)
}

// DeleteSubnet deletes a subnet.
func (r *Region) DeleteSubnet(id string) {
	defer r.change()()
	r.routeTables = without(r.routeTables, r.routeTableOf(id))
	r.subnets = without(r.subnets, r.subnet(id))
}

func (r *Region) routeTableOf(subnetID string) *ec2types.RouteTable {
	return find(r.routeTables, func(t *ec2types.RouteTable) bool { return val(t.Associations[0].SubnetId) == subnetID })
}
