package workload

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/core/reconcilers/machine/drain"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/cluster-api-berth/berth/internal/pool"
)

const (
	// DrainingAnnotation marks a Node that Berth cordoned, with the time. It is written together with the cordon.
	DrainingAnnotation = "berth.cluster.x-k8s.io/draining"
	// alreadyCordoned follows the time if someone else had cordoned the Node, which then stays so.
	alreadyCordoned = " already-cordoned"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinedrainrules,verbs=list

var errNoLink = errors.New("the workload cluster does not answer")

// Cordon keeps the time of an earlier cordon of Berth's.
func (a *Access) Cordon(ctx context.Context, name string, now time.Time) error {
	return a.editNode(ctx, name, func(node *corev1.Node) {
		if _, marked := node.Annotations[DrainingAnnotation]; marked && node.Spec.Unschedulable {
			return
		}
		mark := now.UTC().Format(time.RFC3339)
		if node.Spec.Unschedulable {
			mark += alreadyCordoned
		}
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, DrainingAnnotation, mark)
		node.Spec.Unschedulable = true
	})
}

// Uncordon undoes Cordon.
func (a *Access) Uncordon(ctx context.Context, name string) error {
	return a.editNode(ctx, name, func(node *corev1.Node) {
		if mark, marked := node.Annotations[DrainingAnnotation]; marked {
			delete(node.Annotations, DrainingAnnotation)
			node.Spec.Unschedulable = strings.HasSuffix(mark, alreadyCordoned)
		}
	})
}

func (a *Access) editNode(ctx context.Context, name string, edit func(*corev1.Node)) error {
	if a.link == nil {
		return errNoLink
	}
	node := &corev1.Node{}
	if err := a.link.client.Get(ctx, client.ObjectKey{Name: name}, node); err != nil {
		return client.IgnoreNotFound(err)
	}
	before := client.MergeFrom(node.DeepCopy())
	edit(node)
	return client.IgnoreNotFound(a.link.client.Patch(ctx, node, before))
}

// Exists lists the cluster's Nodes, since they cannot be selected by provider id.
func (a *Access) Exists(ctx context.Context, providerID string) (bool, error) {
	if a.link == nil {
		return false, errNoLink
	}
	var nodes corev1.NodeList
	err := a.link.client.List(ctx, &nodes)
	return slices.ContainsFunc(nodes.Items, func(node corev1.Node) bool { return node.Spec.ProviderID == providerID }), err
}

// drainRules gives Cluster API's drain code the one read that it makes of the management cluster.
type drainRules struct {
	client.Client
	reader client.Reader
}

func (r drainRules) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if err := r.reader.List(ctx, list, options...); !meta.IsNoMatchError(err) {
		return err
	}
	return nil
}

// unfinishedPods hides the pods that have ended. The drain code would wait for a completed one until someone deletes it.
type unfinishedPods struct{ client.Client }

func (u unfinishedPods) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	err := u.Client.List(ctx, list, options...)
	if pods, ok := list.(*corev1.PodList); ok {
		pods.Items = slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
			return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
		})
	}
	return err
}

func (a *Access) podsOf(ctx context.Context, node pool.Node) (*drain.Helper, *drain.PodDeleteList, error) {
	if a.link == nil {
		return nil, nil, errNoLink
	}
	// A grace period of -1 is each pod's own. The pods of a kubelet that is gone never finish terminating.
	helper := &drain.Helper{Client: drainRules{reader: a.clusters.Management}, RemoteClient: unfinishedPods{a.link.client}, GracePeriodSeconds: -1}
	if node.Unreachable {
		helper.GracePeriodSeconds, helper.SkipWaitForDeleteTimeoutSeconds = 1, 1
	}
	pods, err := helper.GetPodsForEviction(ctx, a.target.Cluster, a.target.Machine, node.Name)
	return helper, pods, err
}

// Pods lists what is left on a Node, by Cluster API's labels and drain rules.
func (a *Access) Pods(ctx context.Context, node pool.Node) (pool.Pods, error) {
	_, list, err := a.podsOf(ctx, node)
	if err != nil {
		return pool.Pods{}, err
	}
	pods := pool.Pods{Remaining: namesOf(list.Pods())}
	for _, pod := range list.SkippedPods() {
		for _, volume := range pod.Spec.Volumes {
			if volume.PersistentVolumeClaim != nil || volume.Ephemeral != nil {
				pods.StayingVolumes++
			}
		}
	}
	return pods, nil
}

// Evict asks once for each pod that is due, and returns the pods that were refused with the cluster's reasons.
func (a *Access) Evict(ctx context.Context, node pool.Node) (string, error) {
	helper, list, err := a.podsOf(ctx, node)
	if err != nil {
		return "", err
	}
	refused := helper.EvictPods(log.IntoContext(ctx, log.FromContext(ctx).V(2)), list).PodsFailedEviction
	var parts []string
	for _, reason := range slices.Sorted(maps.Keys(refused)) {
		names := namesOf(refused[reason])
		parts = append(parts, strings.Join(names[:min(len(names), 5)], ", ")+": "+reason)
	}
	return strings.Join(parts, "; "), nil
}

// GuardedNodes names the Nodes that have a pod whose budget allows no eviction now.
func (a *Access) GuardedNodes(ctx context.Context) ([]string, error) {
	if a.link == nil {
		return nil, errNoLink
	}
	var budgets policyv1.PodDisruptionBudgetList
	if err := a.link.client.List(ctx, &budgets); err != nil {
		return nil, err
	}
	var nodes []string
	for _, budget := range budgets.Items {
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err != nil || budget.Spec.Selector == nil || budget.Status.DisruptionsAllowed > 0 || budget.Status.ExpectedPods == 0 {
			continue
		}
		var pods corev1.PodList
		if err := a.link.client.List(ctx, &pods, client.InNamespace(budget.Namespace), client.MatchingLabelsSelector{Selector: selector}); err != nil {
			return nil, err
		}
		for i := range pods.Items {
			nodes = append(nodes, pods.Items[i].Spec.NodeName)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(nodes))), nil
}

func namesOf(pods []*corev1.Pod) []string {
	names := make([]string, len(pods))
	for i, pod := range pods {
		names[i] = pod.Namespace + "/" + pod.Name
	}
	slices.Sort(names)
	return names
}
