package workload

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/internal/pool/stranded"
)

// StrandedVolumes returns the volumes that pods on the Nodes use, and that only the zones have.
func (a *Access) StrandedVolumes(ctx context.Context, nodes, zones []string) ([]stranded.Volume, error) {
	if a.link == nil {
		return nil, errNoLink
	}
	var volumes corev1.PersistentVolumeList
	if err := a.link.client.List(ctx, &volumes); err != nil || len(volumes.Items) == 0 {
		return nil, err
	}
	var pods []corev1.Pod
	for _, node := range nodes {
		var onNode corev1.PodList
		if err := a.link.client.List(ctx, &onNode, client.MatchingFields{"spec.nodeName": node}); err != nil {
			return nil, err
		}
		pods = append(pods, onNode.Items...)
	}
	found := stranded.Find(volumes.Items, pods, func(zone string) bool { return slices.Contains(zones, zone) })
	return slices.DeleteFunc(found, func(volume stranded.Volume) bool { return len(volume.Pods) == 0 }), nil
}
