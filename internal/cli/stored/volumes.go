package stored

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Volumes reads a workload cluster's PersistentVolumes, and the pods that have not ended.
func (c *Cluster) Volumes(ctx context.Context) ([]corev1.PersistentVolume, []corev1.Pod, error) {
	var volumes corev1.PersistentVolumeList
	if err := c.client.List(ctx, &volumes); err != nil {
		return nil, nil, fmt.Errorf("reading the workload cluster: %w", err)
	}
	var pods []corev1.Pod
	for token := ""; ; {
		var page corev1.PodList
		if err := c.client.List(ctx, &page, client.Limit(500), client.Continue(token)); err != nil {
			return nil, nil, fmt.Errorf("reading the workload cluster: %w", err)
		}
		pods = append(pods, slices.DeleteFunc(page.Items, func(pod corev1.Pod) bool {
			return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
		})...)
		if token = page.Continue; token == "" {
			return volumes.Items, pods, nil
		}
	}
}
