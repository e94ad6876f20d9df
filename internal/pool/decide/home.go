package decide

import (
	"cmp"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
)

// checkHome stops a pool whose cluster now leads elsewhere than to its resources.
// There it would build a second set, or take them for deleted.
func (d *decision) checkHome() *pool.Obstacle {
	home, owner := d.want.Notes.Home, d.want.Owner
	wayOut := "remove the annotation " + pool.HomeAnnotation
	if group, err := arn.Parse(d.want.Last.GroupARN); err == nil {
		home.Region, home.Account, wayOut = cmp.Or(home.Region, group.Region), cmp.Or(home.Account, group.AccountID), wayOut+" and spec.providerID"
	}
	elsewhere := func(reason v1beta2.ConditionReason, what, was, is string) *pool.Obstacle {
		if was == "" || was == is {
			return nil
		}
		if d.want.Deleting {
			reason = v1beta2.DeletionBlockedReason
		}
		return pool.Refuse(reason, "The pool's resources are in %s %s, and the pool now leads to %q. Change that back or, to abandon them, %s", what, was, is, wayOut)
	}
	obstacle := cmp.Or(
		elsewhere(v1beta2.InvalidSpecReason, "Cluster", home.Cluster, owner.Cluster),
		elsewhere(v1beta2.InvalidSpecReason, "region", home.Region, d.want.Cluster.Spec.Region),
		elsewhere(v1beta2.InvalidSpecReason, "EKS cluster", home.EKSCluster, owner.EKSCluster),
	)
	if obstacle != nil || d.seen.Running() || home.Account == "" {
		return obstacle
	}
	return cmp.Or(pool.AWSFailure(d.seen.Account.Err), elsewhere(v1beta2.IdentityUnusableReason, "account", home.Account, d.seen.Account.Value))
}

// noteHome records where the pool's resources are, before the first of them is made.
func (d *decision) noteHome() {
	home, account := &d.plan.Notes.Home, d.seen.Account.Value
	for _, nodegroup := range d.seen.Nodegroups {
		account = accountIn(nodegroup.ARN)
	}
	for _, group := range d.seen.Groups {
		account = accountIn(group.ARN)
	}
	if home.Cluster == "" {
		*home = pool.Home{Cluster: d.want.Owner.Cluster, EKSCluster: d.want.Owner.EKSCluster, Region: d.want.Cluster.Spec.Region}
	}
	home.Account = cmp.Or(home.Account, account)
}

func accountIn(resource string) string {
	parsed, _ := arn.Parse(resource) // Text that is no ARN names no account.
	return parsed.AccountID
}

// openLedgers notes the tags and hooks that the pool may be about to add.
func (d *decision) openLedgers() {
	notes := &d.plan.Notes
	if checkTags(d.want) == nil {
		notes.Tags = map[string]string{}
		maps.Copy(notes.Tags, d.want.Notes.Tags)
		maps.Copy(notes.Tags, d.want.Tags)
	}
	notes.Hooks = setOf(notes.Hooks, d.hookNames())
}

// closeLedgers drops the entries for what has been gone for a poll, and still is by a fresh read.
func (d *decision) closeLedgers(template *template) {
	notes, hooks := &d.plan.Notes, d.hookNames()
	settled := len(d.plan.Actions) == 0 && len(d.plan.Failures) == 0 && checkTags(d.want) == nil && (d.want.Template == nil || template != nil && !template.kept)
	if settled && (len(notes.Tags) > len(d.want.Tags) || len(notes.Hooks) > len(hooks)) && d.lasted("ledger", d.want.Settings.PollInterval) && d.include(pool.Fresh) {
		notes.Tags, notes.Hooks = d.want.Tags, hooks
	}
}

// removableTags returns the keys that the pool may take off a resource.
func (d *decision) removableTags(more ...string) []string {
	return slices.AppendSeq(more, maps.Keys(d.plan.Notes.Tags))
}
