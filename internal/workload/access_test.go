package workload_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/internal/cloud/view"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/workload"
	"github.com/cluster-api-berth/berth/test/stack"
)

const (
	excluded          = corev1.LabelNodeExcludeBalancers
	scaleDownDisabled = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
)

func startStack(t testing.TB) *stack.Stack {
	s, err := stack.Start(stack.Options{AWSClusterOnly: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Stop(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// newRig returns a rig that is connected, with a Node of its own.
func newRig(t testing.TB, s *stack.Stack) *rig {
	r := &rig{TB: t, Stack: s, clusters: &workload.Clusters{Management: s.Client, Interval: time.Minute, Wake: func(view.Pool) {}}}
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{GenerateName: "node-"}}
	r.must(s.Client.Create(t.Context(), node))
	r.node = node.Name
	r.patchNode(`{"spec": {"providerID": "aws:///` + r.node + `"}}`)
	t.Cleanup(func() { r.clusters.Forget(view.Pool{Name: "workers"}) })
	r.connect(s.Environment.KubeConfig)
	return r
}

func differs[T any](got, want T) error {
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		return fmt.Errorf("(-want +got):\n%s", diff)
	}
	return nil
}

// reconcile returns what a new reconcile has: its access, and the Node.
func (r *rig) reconcile() (*workload.Access, pool.Node) {
	access, id := r.access(), "aws:///"+r.node
	return access, access.Nodes([]string{id}, nil).Value[id]
}

func (r *rig) patchNode(patch string) {
	r.Helper()
	r.must(r.Client.Patch(r.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: r.node}}, stack.MergePatch("%s", patch)))
}

// marks is all of a Node that Berth may change.
type marks struct {
	Labels, Annotations map[string]string
	Taints              []corev1.Taint
	Cordoned            bool
}

func (r *rig) marks() marks {
	var node corev1.Node
	r.must(r.Client.Get(r.Context(), client.ObjectKey{Name: r.node}, &node))
	return marks{node.Labels, node.Annotations, node.Spec.Taints, node.Spec.Unschedulable}
}

func newPod(node, name string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name + "-on-" + node, Labels: map[string]string{"app": name}},
		Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "app", Image: "app"}}},
	}
}

func TestAgainstAnAPIServer(t *testing.T) {
	t.Parallel()
	s := startStack(t)
	t.Run("only Berth's marks are removed", func(t *testing.T) { testRestore(t, s) })
	t.Run("a cordon keeps its time", func(t *testing.T) { testCordonTime(newRig(t, s)) })
	t.Run("the census follows the cluster", func(t *testing.T) { testCensus(newRig(t, s)) })
	t.Run("a pod that comes back holds no drain", func(t *testing.T) { testPodComesBack(newRig(t, s)) })
	t.Run("requests for each Node", func(t *testing.T) { testRequests(newRig(t, s)) })
}

func testRestore(t *testing.T, s *stack.Stack) {
	const uncordon = `{"spec": {"unschedulable": false}}`
	const theirValues = `{"metadata": {"labels": {"` + excluded + `": "ours"}, "annotations": {"` + scaleDownDisabled + `": "false"}}}`
	for name, c := range map[string]struct {
		// Others patch the Node before Berth marks it, and meanwhile. kept is what must be left of the second patch.
		before, meanwhile, kept string
	}{
		"untouched": {"{}", "{}", "{}"},
		"others had set the same": {
			`{"metadata": {"labels": {"` + excluded + `": "true"}, "annotations": {"` + scaleDownDisabled + `": "true"}},
				"spec": {"unschedulable": true, "taints": [{"key": "theirs", "effect": "PreferNoSchedule"}]}}`, "{}", "{}",
		},
		"uncordoned by hand":              {"{}", uncordon, "{}"},
		"cordoned and uncordoned by hand": {`{"spec": {"unschedulable": true}}`, uncordon, uncordon},
		"uncordoned and tidied by hand":   {"{}", `{"metadata": {"annotations": {"` + workload.DrainingAnnotation + `": null}}, "spec": {"unschedulable": false}}`, "{}"},
		"others set their own values":     {"{}", theirValues, theirValues},
	} {
		t.Run(name, func(t *testing.T) {
			r, untouched := newRig(t, s), newRig(t, s)
			untouched.patchNode(c.before)
			untouched.patchNode(c.kept)
			r.patchNode(c.before)
			access, _ := r.reconcile()
			for range 2 {
				r.must(access.Cordon(r.Context(), r.node, time.Now()))
				r.must(access.Mark(r.Context(), r.node, pool.NodeMarks{Shielded: true, Avoided: true}))
			}
			marked := r.marks()
			r.must(errors.Join(
				differs(marked.Cordoned, true), differs(marked.Labels[excluded], "true"), differs(marked.Annotations[scaleDownDisabled], "true"),
				differs(marked.Taints, append(untouched.marks().Taints, corev1.Taint{Key: "berth.cluster.x-k8s.io/outdated", Effect: "PreferNoSchedule"})),
			))
			r.patchNode(c.meanwhile)
			r.must(workload.RestoreNodes(r.Context(), r.kubeconfig, []string{"aws:///" + r.node, "aws:///gone"}))
			r.must(differs(r.marks(), untouched.marks()))
		})
	}
}

func testCordonTime(r *rig) {
	access, _ := r.reconcile()
	cordonAt := func(hour int) string {
		r.must(access.Cordon(r.Context(), r.node, time.Date(2026, 3, 1, hour, 0, 0, 0, time.UTC)))
		return r.marks().Annotations[workload.DrainingAnnotation]
	}
	r.must(differs(cordonAt(1), "2026-03-01T01:00:00Z"))
	r.must(differs(cordonAt(2), "2026-03-01T01:00:00Z"))
	r.patchNode(`{"spec": {"unschedulable": false}}`)
	r.must(differs(cordonAt(3), "2026-03-01T03:00:00Z"))
	r.patchNode(`{"metadata": {"annotations": {"` + workload.DrainingAnnotation + `": "garbled"}}}`)
	r.must(differs(cordonAt(4), "2026-03-01T04:00:00Z already-cordoned"))
}

func testCensus(r *rig) {
	ctx := r.Context()
	var want pool.Census
	await := func(tenants pool.Tenants) {
		r.Helper()
		want.Tenants = map[string]pool.Tenants{r.node: tenants}
		r.must(stack.Wait(ctx, patience, func() error {
			access, _ := r.reconcile()
			census, err := access.Census(ctx, []string{r.node})
			return errors.Join(err, differs(census, want))
		}))
	}
	await(pool.Tenants{})

	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"}, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}}}
	r.must(r.Client.Create(ctx, service))
	for _, kind := range []string{"NodePort", "ClusterIP", "LoadBalancer", "ClusterIP"} {
		r.must(r.Client.Patch(ctx, service, stack.MergePatch(`{"spec": {"type": %q}}`, kind)))
		want.Balanced = kind != "ClusterIP"
		await(pool.Tenants{})
	}

	stranger := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "stranger"}}
	r.must(r.Client.Create(ctx, stranger))
	want.UnidentifiedNodes = true
	await(pool.Tenants{})
	r.must(r.Client.Patch(ctx, stranger, stack.MergePatch(`{"spec": {"providerID": "aws:///stranger"}}`)))
	want.UnidentifiedNodes = false

	// An unready pod whose Node is gone must not show.
	orphan := newPod("deleted-node", "web")
	orphan.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "web", UID: "web", Controller: new(true)}}
	r.must(r.Client.Create(ctx, orphan))

	pod := newPod(r.node, "db")
	r.must(r.Client.Create(ctx, pod))
	r.must(r.Client.Status().Patch(ctx, pod, stack.MergePatch(`{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}`)))
	await(pool.Tenants{Pods: 1})
	r.must(r.Client.Create(ctx, &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "db"},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: pod.Labels}},
	}))
	await(pool.Tenants{Pods: 1, Blocker: "the budget db allows no eviction of pod default/" + pod.Name})
	r.must(r.Client.Delete(ctx, pod, client.GracePeriodSeconds(0)))
	await(pool.Tenants{})
}

func testPodComesBack(r *rig) {
	ctx := r.Context()
	start := func(name string, tolerations ...corev1.Toleration) *corev1.Pod {
		pod := newPod(r.node, name)
		pod.Spec.Tolerations = tolerations
		r.must(r.Client.Create(ctx, pod))
		return pod
	}
	wantLeft := func(want ...string) {
		r.Helper()
		access, node := r.reconcile()
		pods, err := access.Pods(ctx, node)
		r.must(errors.Join(err, differs(pods.Remaining, want)))
	}
	everything := corev1.Toleration{Operator: corev1.TolerationOpExists}
	first := start("tolerant", everything)
	r.wantWorking()
	wantLeft("default/" + first.Name)
	access, node := r.reconcile()
	refusals, err := access.Evict(ctx, node)
	r.must(errors.Join(err, differs(refusals, "")))
	r.must(r.Client.Get(ctx, client.ObjectKeyFromObject(first), first))
	r.must(differs(first.DeletionTimestamp != nil, true))
	r.must(r.Client.Delete(ctx, first, client.GracePeriodSeconds(0)))

	time.Sleep(time.Until(node.DrainingSince.Add(1100 * time.Millisecond)))
	start("tolerant", everything)
	wantLeft()
	wantLeft("default/" + start("ordinary").Name)
}
