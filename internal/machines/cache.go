package machines

import (
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
)

// Slim is a cache's transform. It keeps only what Read reads of a Machine.
func Slim(object any) (any, error) {
	machine, whole := object.(*clusterv1.Machine)
	if !whole {
		return object, nil
	}
	machine.ManagedFields = nil
	machine.Spec = clusterv1.MachineSpec{InfrastructureRef: machine.Spec.InfrastructureRef, ProviderID: machine.Spec.ProviderID, Deletion: machine.Spec.Deletion}
	conditions := slices.DeleteFunc(machine.Status.Conditions, func(c metav1.Condition) bool {
		return c.Type != clusterv1.MachineOwnerRemediatedCondition && c.Type != clusterv1.MachineHealthCheckSucceededCondition
	})
	machine.Status = clusterv1.MachineStatus{Deletion: machine.Status.Deletion, Conditions: append([]metav1.Condition(nil), conditions...)}
	return object, nil
}

// Changed says that Read would tell two versions of a Machine or an AWSPoolMachine apart.
func Changed(before, after client.Object) bool {
	if machine, core := after.(*clusterv1.Machine); core {
		return !reflect.DeepEqual(coreOf(before.(*clusterv1.Machine)), coreOf(machine))
	}
	return infrastructureOf(before.(*v1beta2.AWSPoolMachine)) != infrastructureOf(after.(*v1beta2.AWSPoolMachine))
}
