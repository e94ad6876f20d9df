package eks

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
)

// Update is a change that EKS carries out in the background.
type Update struct {
	ID              string
	Running, Failed bool
	Issues          []Issue
}

// BlockedByPods says that it failed because EKS could not evict some.
func (u Update) BlockedByPods() bool { return u.failedWith(types.ErrorCodePodEvictionFailure) }

// LackedNodes says that it failed because new nodes did not join.
func (u Update) LackedNodes() bool { return u.failedWith(types.ErrorCodeNodeCreationFailure) }

func (u Update) failedWith(code types.ErrorCode) bool {
	return u.Failed && slices.ContainsFunc(u.Issues, func(issue Issue) bool { return issue.Code == string(code) })
}

// Configure sends the parts of want that differ from the nodegroup. If none do, it returns the zero Update.
// With boundsOnly it sends no desired size. EKS would apply that some time later, over whatever an autoscaler has set since.
func Configure(ctx context.Context, client Client, nodegroup *Nodegroup, want Config, boundsOnly bool) (Update, error) {
	if nodegroup.Equal(want) {
		return Update{}, nil
	}
	input := &sdk.UpdateNodegroupConfigInput{
		ClusterName: &nodegroup.Cluster, NodegroupName: &nodegroup.Name,
		Labels: labelChanges(nodegroup.Labels, want.Labels), Taints: taintChanges(nodegroup.Taints, want.Taints),
	}
	if nodegroup.Size != want.Size {
		input.ScalingConfig = want.scaling()
		if boundsOnly {
			input.ScalingConfig.DesiredSize = nil
		}
	}
	if !nodegroup.sameUpgrades(want) {
		input.UpdateConfig = want.updateConfig()
	}
	if !nodegroup.sameRepairs(want) {
		input.NodeRepairConfig = want.repairConfig()
	}
	output, err := client.UpdateNodegroupConfig(ctx, input)
	if err != nil {
		return Update{}, err
	}
	return updateOf(output.Update), nil
}

// Upgrade has EKS drain and replace a nodegroup's nodes. Disruption budgets hold, unless it is forced.
func Upgrade(ctx context.Context, client Client, nodegroup *Nodegroup, want Release, force bool) (Update, error) {
	input := &sdk.UpdateNodegroupVersionInput{
		ClusterName: &nodegroup.Cluster, NodegroupName: &nodegroup.Name,
		Version: unlessZero(want.Version), ReleaseVersion: unlessZero(want.AMIVersion), Force: force,
	}
	if want.TemplateVersion != "" {
		input.LaunchTemplate = &types.LaunchTemplateSpecification{Id: &nodegroup.TemplateID, Version: &want.TemplateVersion}
	}
	output, err := client.UpdateNodegroupVersion(ctx, input)
	if err != nil {
		return Update{}, err
	}
	return updateOf(output.Update), nil
}

// ReadUpdate returns an update, or the zero Update if EKS does not know it.
func ReadUpdate(ctx context.Context, client Client, nodegroup *Nodegroup, id string) (Update, error) {
	output, err := client.DescribeUpdate(ctx, &sdk.DescribeUpdateInput{Name: &nodegroup.Cluster, NodegroupName: &nodegroup.Name, UpdateId: &id})
	if isNotFound(err) {
		return Update{}, nil
	}
	if err != nil {
		return Update{}, err
	}
	return updateOf(output.Update), nil
}

func updateOf(described *types.Update) Update {
	update := Update{
		ID:      aws.ToString(described.Id),
		Running: described.Status == types.UpdateStatusInProgress,
		Failed:  described.Status == types.UpdateStatusFailed || described.Status == types.UpdateStatusCancelled,
	}
	for _, cause := range described.Errors {
		update.Issues = append(update.Issues, Issue{string(cause.ErrorCode), aws.ToString(cause.ErrorMessage)})
	}
	return update
}

func labelChanges(have, want map[string]string) *types.UpdateLabelsPayload {
	if maps.Equal(have, want) {
		return nil
	}
	changes := &types.UpdateLabelsPayload{}
	for key, value := range want {
		if current, present := have[key]; !present || current != value {
			if changes.AddOrUpdateLabels == nil {
				changes.AddOrUpdateLabels = map[string]string{}
			}
			changes.AddOrUpdateLabels[key] = value
		}
	}
	for _, key := range slices.Sorted(maps.Keys(have)) {
		if _, wanted := want[key]; !wanted {
			changes.RemoveLabels = append(changes.RemoveLabels, key)
		}
	}
	return changes
}

func taintChanges(have, want []Taint) *types.UpdateTaintsPayload {
	if slices.Equal(have, want) {
		return nil
	}
	added := slices.DeleteFunc(slices.Clone(want), func(taint Taint) bool { return slices.Contains(have, taint) })
	// A new value is an update: EKS refuses to add and remove one taint in one call.
	removed := slices.DeleteFunc(slices.Clone(have), func(taint Taint) bool {
		return slices.ContainsFunc(want, func(wanted Taint) bool { return wanted.Key == taint.Key && wanted.Effect == taint.Effect })
	})
	return &types.UpdateTaintsPayload{AddOrUpdateTaints: taintList(added), RemoveTaints: taintList(removed)}
}
