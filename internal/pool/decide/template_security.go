package decide

import (
	"slices"
	"strings"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/capa"
	"github.com/cluster-api-berth/berth/internal/digest"
	"github.com/cluster-api-berth/berth/internal/pool"
)

// securityGroups returns the sorted ids of those that the pool's instances are to have now.
func (d *decision) securityGroups() ([]string, *pool.Obstacle) {
	cluster, second := &d.want.Cluster, capa.SecurityGroupLB
	if cluster.IsEKS() {
		second = capa.SecurityGroupEKSNodeAdditional
	}
	additional, obstacle := d.additionalGroups()
	next := pool.AppliedSecurityGroups{
		Request: digest.Of(d.want.Template.AdditionalSecurityGroups),
		Cluster: setOf([]string{cluster.SecurityGroup(capa.SecurityGroupNode), cluster.SecurityGroup(second)}),
	}
	next.IDs = setOf(next.Cluster, additional)
	unlisted := second
	if cluster.SecurityGroup(capa.SecurityGroupNode) == "" {
		unlisted = capa.SecurityGroupNode
	}
	incomplete := pool.Wait(v1beta2.WaitingForClusterReason, "The status of %s %s does not list its %s security group", cluster.Kind, cluster.Name, unlisted)

	applied := &d.applied.SecurityGroups
	running, known := d.runningGroups()
	switch {
	case !known && unlisted == capa.SecurityGroupNode && len(next.Cluster) > 0:
		return nil, incomplete
	case !known && obstacle != nil:
		return nil, obstacle
	case !known || obstacle == nil && slices.Equal(next.IDs, running):
		*applied = next
		return next.IDs, nil
	case applied.Request == "" && obstacle != nil:
		d.keepForMissingFact(heldGroups, obstacle)
		return running, nil
	case applied.Request == "":
		applied.Request, applied.Cluster = next.Request, without(running, additional)
	case len(without(applied.Cluster, running)) > 0:
		applied.Cluster = without(running, additional)
	}

	applied.IDs = running
	kept := running
	if applied.Request != next.Request {
		if obstacle != nil {
			return nil, obstacle
		}
		if kept = setOf(applied.Cluster, additional); slices.Equal(kept, running) {
			applied.Request = next.Request
		}
	}
	switch {
	case obstacle != nil:
		d.keepForMissingFact(heldGroups, obstacle)
	case len(next.Cluster) < min(2, len(applied.Cluster)):
		d.keepForMissingFact(heldGroups, incomplete)
	case !slices.Equal(kept, next.IDs) && d.admitUnasked(heldGroups, strings.Join(kept, ", "), strings.Join(next.IDs, ", "), d.rollsOut()):
		return next.IDs, nil
	}
	return kept, nil
}

func (d *decision) runningGroups() (ids []string, known bool) {
	if template := d.seen.Template(); template != nil && template.Running().Content != nil {
		return template.Running().Content.SecurityGroupIDs, d.seen.Running()
	}
	return d.applied.SecurityGroups.IDs, d.seen.Running() && d.applied.SecurityGroups.Request != ""
}

func (d *decision) additionalGroups() ([]string, *pool.Obstacle) {
	var ids []string
	for i, reference := range d.want.Template.AdditionalSecurityGroups {
		matches, filtered := d.seen.SecurityGroups[i]
		switch {
		case matches.Err != nil:
			return nil, pool.AWSFailure(matches.Err)
		case matches.Unavailable:
			return nil, pool.Wait(v1beta2.WaitingForClusterReason, "The cluster's VPC, in which to look for security groups, is not known yet")
		case filtered && len(matches.Value) == 0:
			return nil, pool.Refuse(v1beta2.InvalidSpecReason, "No security group of the cluster's VPC matches the filters of additionalSecurityGroups[%d]", i)
		}
		ids = setOf(ids, matches.Value, []string{reference.ID})
	}
	return ids, nil
}
