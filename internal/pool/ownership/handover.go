package ownership

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
)

// TakenOverAnnotation is "true" if the pool was handed over when Berth last ran it. The manager writes it.
const TakenOverAnnotation = "berth.cluster.x-k8s.io/taken-over"

// HandedOver says that a pool is one that CAPA leaves alone and Berth runs.
func HandedOver(pool metav1.Object) bool {
	return pool.GetAnnotations()[clusterv1.PausedAnnotation] == v1beta2.HandedOver
}

// RunWithoutHandOver says that Berth last ran the pool because it ran all pools.
// Such a pool falls to CAPA when CAPA's pool controllers come back.
func RunWithoutHandOver(pool metav1.Object) bool {
	annotations := pool.GetAnnotations()
	return !HandedOver(pool) && annotations[v1beta2.OriginAnnotation] != "" && annotations[TakenOverAnnotation] == ""
}
