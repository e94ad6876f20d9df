package controllers

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
)

// foundGroups is what AWS has under a pool's two names.
type foundGroups struct {
	// own holds the group in use first. A second is left by a creation whose answer was lost.
	own []*autoscaling.Group
	// freeName is the first name that no group has.
	freeName string
	// namesake says that the group with the pool's plain name is another's.
	namesake bool
}

func (g *groupPass) findGroups(ctx context.Context) (foundGroups, error) {
	var found foundGroups
	// Until the pool has had a group, it has no home.
	home, _ := arn.Parse(g.pool.Spec.ProviderID)
	if home.Region != "" && home.Region != g.infra.Region {
		return found, blocked(v1beta2.InvalidSpecReason, "The pool's group is in %s, and its cluster is now in %s. Restore the region, or clear spec.providerID to abandon the group",
			home.Region, g.infra.Region)
	}
	names := g.owner.GroupNames()
	groups, err := g.aws.Groups(ctx, names[:]...)
	if err != nil {
		return found, err
	}
	free := names[:]
	for _, group := range groups {
		free = without(free, []string{group.Name})
		switch ours, err := g.mayUseGroup(ctx, group); {
		case err != nil:
			return found, err
		case ours:
			found.own = append(found.own, group)
		case group.Name == g.pool.Name:
			found.namesake = true
		}
	}
	found.freeName = cmp.Or(free...)
	slices.SortStableFunc(found.own, func(a, b *autoscaling.Group) int {
		return cmp.Or(cmp.Compare(a.Status, b.Status), a.Created.Compare(b.Created))
	})
	if home.AccountID == "" || len(found.own) > 0 {
		return found, nil
	}
	// The group may only seem gone because the identity now leads elsewhere.
	account, err := g.aws.AccountID(ctx)
	if err == nil && account != home.AccountID {
		err = blocked(v1beta2.IdentityUnusableReason, "The pool's group is in account %s, and the cluster's identity now leads to %s. Restore the identity, or clear spec.providerID to abandon the group",
			home.AccountID, account)
	}
	return found, err
}

// mayUseGroup refuses a group of CAPA's whose template shows it to be a namesake's.
func (g *groupPass) mayUseGroup(ctx context.Context, group *autoscaling.Group) (bool, error) {
	if claim := g.owner.Claim(group.Tags); claim != ownership.Adoptable {
		return claim == ownership.Owned, nil
	}
	templates, err := g.aws.Templates(ctx, "", g.pool.Name)
	if err != nil || len(templates) == 0 || templates[0].ID != group.Template.ID {
		return err == nil, err
	}
	return g.isNoNamesakes(ctx, templates[0])
}

func isOwned(group *autoscaling.Group) bool { return group.Tags[ownership.OwnerTag] != "" }

// ensureTags also adopts the group, and holds it or lets it go.
func (g *groupPass) ensureTags(ctx context.Context, group *autoscaling.Group, held bool) error {
	tags := g.owner.Tags(group.Name, g.additionalTags())
	if held {
		tags[ownership.HoldTag] = ownership.HoldValue(g.pool, g.machinePool.Spec.FailureDomains)
	}
	changes := ownership.DiffTags(group.Tags, tags, g.managedTags(ownership.HoldTag))
	if !isOwned(group) {
		// These two alone, so that they go in one call: an owned group without its hold would move.
		changes = ownership.TagChanges{Set: map[string]string{ownership.OwnerTag: g.owner.ID()}}
		if held {
			changes.Set[ownership.HoldTag] = tags[ownership.HoldTag]
		}
	}
	return g.tagGroup(ctx, group, changes, false)
}

func (p *pass) tagGroup(ctx context.Context, group *autoscaling.Group, changes ownership.TagChanges, propagate bool) error {
	if changes.Empty() {
		return nil
	}
	err := autoscaling.RemoveTags(ctx, p.aws.AutoScaling, group.Name, changes.Remove)
	if err == nil {
		err = autoscaling.SetTags(ctx, p.aws.AutoScaling, group.Name, changes.Set, propagate)
	}
	return p.changed(ctx, group, "Tagged", err)
}

func (g *groupPass) remove(ctx context.Context, confirm bool) error {
	if names := g.owner.GroupNames(); confirm {
		g.aws.GroupsChanged(names[:]...)
	}
	found, err := g.findGroups(ctx)
	if err != nil {
		return err
	}
	if len(found.own) == 0 {
		return g.removeTemplates(ctx, g.wish(found), confirm)
	}
	g.pool.Status.ASGStatus = found.own[0].Status
	return cmp.Or(g.deleteGroups(ctx, found.own), waiting(v1beta2.DeletingReason, "Auto Scaling is deleting group %s", found.own[0].Name))
}

// deleteGroups goes by a fresh read, since a name may have passed to another since the last poll.
func (g *groupPass) deleteGroups(ctx context.Context, groups []*autoscaling.Group) error {
	for _, group := range groups {
		if group.Status != "" {
			continue
		}
		now, err := g.reread(ctx, group)
		if err != nil {
			return err
		}
		if now.Status != "" || g.owner.Claim(now.Tags) == ownership.Foreign {
			return errAgain
		}
		if err := g.changed(ctx, group, "Deleted", autoscaling.Delete(ctx, g.aws.AutoScaling, group.Name)); err != nil {
			return err
		}
	}
	return nil
}
