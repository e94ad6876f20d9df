package controllers

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/lookup"
)

// holds says whether an adopted group keeps its subnets. One that is where the rules want it needs no hold.
func (g *groupPass) holds(group *autoscaling.Group, where placed) bool {
	inPlace := where.err == nil && !where.differsFrom(group.SubnetIDs)
	return !inPlace && ownership.Held(g.pool, g.machinePool.Spec.FailureDomains, group.Tags)
}

// configure keeps the group's own template and subnets where the pool's are not known.
func (g *groupPass) configure(ctx context.Context, group *autoscaling.Group, template *poolTemplate, where placed, held bool) error {
	want := autoscaling.ConfigFor(&g.pool.Spec, group.Template, group.SubnetIDs)
	if template != nil {
		want.Template = template.reference()
	} else {
		want.Mix = group.Mix
	}
	moving := where.differsFrom(group.SubnetIDs)
	if moving && held {
		moving = false
		g.report(v1beta2.PlacedCondition, blocked(v1beta2.SubnetDriftReason,
			"The adopted group keeps its subnets, where the rules would %s. To move it, edit the pool's placement fields or annotate it with %s=true",
			where.changeFrom(group.SubnetIDs), v1beta2.ApprovePlacementAnnotation))
	}
	if moving {
		want.SubnetIDs = where.subnetIDs
		g.announceMove(ctx, group, where)
	}
	called, err := autoscaling.Configure(ctx, g.aws.AutoScaling, group, want)
	if !called {
		return nil
	}
	if moving {
		g.report(v1beta2.PlacedCondition, err)
	}
	return g.changed(ctx, group, "Reconfigured", err)
}

// announceMove says how many instances a change of subnets affects, before it is made.
func (g *groupPass) announceMove(ctx context.Context, group *autoscaling.Group, where placed) {
	var zonesNow []string
	for _, subnet := range where.network.Subnets() {
		if slices.Contains(group.SubnetIDs, subnet.ID) && !slices.Contains(zonesNow, subnet.Zone) {
			zonesNow = append(zonesNow, subnet.Zone)
		}
	}
	zones, displaced := where.Zones(), 0
	if !slices.Equal(zonesNow, zones) {
		displaced = group.Displaced(zones)
	}
	eventType, message := corev1.EventTypeNormal, fmt.Sprintf("Auto Scaling will replace %d of %d instances", displaced, len(group.Instances))
	if displaced > 0 {
		eventType, message = corev1.EventTypeWarning, message+", without draining them"
	}
	if stranded := g.countStranded(ctx, group, where); stranded > 0 {
		eventType = corev1.EventTypeWarning
		message += fmt.Sprintf(". %d stay in removed subnets of the remaining zones until you replace them", stranded)
	}
	g.event(eventType, "SubnetsChanging", message+". The change is to "+where.changeFrom(group.SubnetIDs))
}

// countStranded gives 0 if EC2 does not answer: an evacuation must not wait for a count.
func (g *groupPass) countStranded(ctx context.Context, group *autoscaling.Group, where placed) int {
	removed, zones := without(group.SubnetIDs, where.subnetIDs), where.Zones()
	var ids []string
	for _, instance := range group.Instances {
		if len(removed) > 0 && !instance.Leaving && slices.Contains(zones, instance.Zone) {
			ids = append(ids, instance.ID)
		}
	}
	instances, _ := lookup.Instances(ctx, g.aws.EC2, ids)
	stranded := 0
	for _, instance := range instances {
		if slices.Contains(removed, instance.SubnetID) {
			stranded++
		}
	}
	return stranded
}
