package stranded_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cluster-api-berth/berth/internal/pool/stranded"
)

func TestFind(t *testing.T) {
	volume := func(name string, zones ...string) corev1.PersistentVolume {
		v := corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}}
		v.Spec.ClaimRef = &corev1.ObjectReference{Namespace: "db", Name: name}
		if len(zones) > 0 {
			v.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
				MatchExpressions: []corev1.NodeSelectorRequirement{{Key: "topology.ebs.csi.aws.com/zone", Operator: corev1.NodeSelectorOpIn, Values: zones}},
			}}}}
		}
		return v
	}
	labelled, unclaimed := volume("labelled"), volume("unclaimed", "a")
	labelled.Labels, unclaimed.Spec.ClaimRef = map[string]string{corev1.LabelTopologyZone: "a"}, nil
	pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "db", Name: "db-0"}, Spec: corev1.PodSpec{Volumes: []corev1.Volume{{
		VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "tied"}},
	}}}}
	volumes := []corev1.PersistentVolume{volume("tied", "a"), volume("elsewhere", "b"), volume("either", "a", "b"), volume("anywhere"), labelled, unclaimed}
	want := []stranded.Volume{
		{Name: "labelled", Zones: []string{"a"}, Claim: "db/labelled", Pods: []string{}},
		{Name: "tied", Zones: []string{"a"}, Claim: "db/tied", Pods: []string{"db/db-0"}},
	}
	if diff := cmp.Diff(want, stranded.Find(volumes, []corev1.Pod{pod}, func(zone string) bool { return zone == "a" })); diff != "" {
		t.Error(diff)
	}
}
