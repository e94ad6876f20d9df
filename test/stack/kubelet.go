package stack

import (
	"context"
	"time"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/test/awsfake"
)

// Kubelet stands for the kubelets of some instances and for the cloud controller: an instance in
// service gets a Ready Node named after it, and the Node goes when the instance does.
type Kubelet struct {
	Client client.Client
	// Instances is usually a Cloud's or Region's method. Leave an instance out to keep it from joining.
	Instances func() []*awsfake.Instance

	joined map[string]bool
}

// RunKubelet runs a Kubelet until stop is called.
func (s *Stack) RunKubelet(ctx context.Context, instances func() []*awsfake.Instance) (stop func() error) {
	kubelet := &Kubelet{Client: s.Client, Instances: instances}
	return background(ctx, func(ctx context.Context) error {
		for {
			if err := kubelet.Sync(ctx); err != nil && ctx.Err() == nil {
				return err
			}
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(100 * time.Millisecond):
			}
		}
	})
}

// Sync makes one pass. Like a real kubelet, it does not register again a Node that was deleted.
func (k *Kubelet) Sync(ctx context.Context) error {
	if k.joined == nil {
		k.joined = map[string]bool{}
	}
	alive := map[string]bool{}
	for _, instance := range k.Instances() {
		alive[instance.ID] = true
		if instance.State == astypes.LifecycleStateInService && !k.joined[instance.ID] {
			if err := k.Client.Create(ctx, node(instance)); client.IgnoreAlreadyExists(err) != nil {
				return err
			}
			k.joined[instance.ID] = true
		}
	}
	for id := range k.joined {
		if !alive[id] {
			if err := k.Client.Delete(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: id}}); client.IgnoreNotFound(err) != nil {
				return err
			}
			delete(k.joined, id)
		}
	}
	return nil
}

func node(instance *awsfake.Instance) *corev1.Node {
	labels := map[string]string{corev1.LabelTopologyZone: instance.Zone, corev1.LabelInstanceTypeStable: instance.Type}
	if nodegroup := instance.Nodegroup(); nodegroup != "" {
		labels["eks.amazonaws.com/nodegroup"] = nodegroup
	}
	now := metav1.Now()
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: instance.ID, Labels: labels},
		Spec:       corev1.NodeSpec{ProviderID: instance.ProviderID()},
		Status: corev1.NodeStatus{
			NodeInfo:   corev1.NodeSystemInfo{KubeletVersion: KubernetesVersion},
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: now, LastTransitionTime: now}},
		},
	}
}
