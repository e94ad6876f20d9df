package workload

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/cluster-api-berth/berth/internal/pool"
)

var (
	now     = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	hourAgo = now.Add(-time.Hour)
)

type podEdit func(*corev1.Pod)

// webPod has been ready on Node "a" for an hour, unless an edit says otherwise.
func webPod(edits ...podEdit) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web-1", Labels: map[string]string{"app": "web"}, CreationTimestamp: metav1.NewTime(hourAgo)},
		Spec:       corev1.PodSpec{NodeName: "a"},
		Status:     corev1.PodStatus{Phase: corev1.PodRunning},
	}
	for _, edit := range append([]podEdit{ownedBy("ReplicaSet"), readiness(corev1.ConditionTrue, hourAgo)}, edits...) {
		edit(pod)
	}
	return pod
}

func ownedBy(kind string) podEdit {
	return func(p *corev1.Pod) {
		p.OwnerReferences = []metav1.OwnerReference{{Kind: kind, Name: "web", Controller: new(true)}}
	}
}

func readiness(status corev1.ConditionStatus, since time.Time) podEdit {
	return func(p *corev1.Pod) {
		p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: status, LastTransitionTime: metav1.NewTime(since)}}
	}
}

func annotated(key, value string) podEdit {
	return func(p *corev1.Pod) { metav1.SetMetaDataAnnotation(&p.ObjectMeta, key, value) }
}

func inPhase(phase corev1.PodPhase) podEdit {
	return func(p *corev1.Pod) { p.Status.Phase, p.Status.Conditions = phase, nil }
}

func deletedAt(deadline time.Time) podEdit {
	return func(p *corev1.Pod) { p.DeletionTimestamp = new(metav1.NewTime(deadline)) }
}

func restarted(p *corev1.Pod) {
	p.Status.ContainerStatuses = []corev1.ContainerStatus{{RestartCount: 3}}
}

func crashesInInit(p *corev1.Pod) {
	waiting := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
	p.Status.InitContainerStatuses = []corev1.ContainerStatus{{RestartCount: 4, State: waiting}}
}

func unscheduled(p *corev1.Pod) {
	p.Spec.NodeName, p.Status = "", corev1.PodStatus{Phase: corev1.PodPending}
}

func pinned(p *corev1.Pod) {
	term := corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{{Key: "metadata.name", Operator: "In", Values: []string{"a"}}}}
	required := &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}}
	p.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}}
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestCensusOfAPod(t *testing.T) {
	web, daemon, justNow := []string{"shop/web"}, ownedBy("DaemonSet"), now.Add(-time.Second)
	serving, present := pool.Tenants{Pods: 1, Ready: web}, pool.Tenants{Pods: 1}
	daemonDown := pool.Tenants{Daemons: map[string]bool{"shop/web": false}}
	for name, c := range map[string]struct {
		pod     *corev1.Pod
		tenants pool.Tenants
		unready []pool.UnreadyPod
	}{
		"ready":           {pod: webPod(), tenants: serving},
		"of a Deployment": {pod: webPod(func(p *corev1.Pod) { p.OwnerReferences[0].Name, p.Labels["pod-template-hash"] = "web-5d9", "5d9" }), tenants: serving},
		"on another Node": {pod: webPod(func(p *corev1.Pod) { p.Spec.NodeName = "b" })},
		"bare":            {pod: webPod(func(p *corev1.Pod) { p.OwnerReferences = nil }), tenants: present},
		"static":          {pod: webPod(ownedBy("Node"), annotated(corev1.MirrorPodAnnotationKey, "hash"), inPhase(corev1.PodPending))},
		"left by drains":  {pod: webPod(func(p *corev1.Pod) { p.Labels[clusterv1.PodDrainLabel] = "skip" })},
		"unscheduled":     {pod: webPod(unscheduled, pinned), unready: []pool.UnreadyPod{{Name: "shop/web-1", Since: hourAgo}}},
		"stopping":        {pod: webPod(deletedAt(now), readiness(corev1.ConditionFalse, now), annotated(DoNotDisrupt, "true")), tenants: present},
		"stuck in deletion": {
			pod:     webPod(deletedAt(hourAgo)),
			tenants: pool.Tenants{Pods: 1, Blocker: "pod shop/web-1 outlasts its grace period, as one with a finalizer does"},
		},

		"a Job's that starts":    {pod: webPod(ownedBy("Job"), inPhase(corev1.PodPending)), tenants: present},
		"a Job's that succeeded": {pod: webPod(ownedBy("Job"), inPhase(corev1.PodSucceeded), annotated(DoNotDisrupt, "true"))},
		"a Job's that failed":    {pod: webPod(ownedBy("Job"), inPhase(corev1.PodFailed))},

		"crashing": {
			pod: webPod(crashesInInit, readiness(corev1.ConditionFalse, justNow)), tenants: present,
			unready: []pool.UnreadyPod{{Name: "shop/web-1", Node: "a", State: "CrashLoopBackOff", Since: justNow, Restarts: 4}},
		},
		"ready between two crashes": {
			pod: webPod(restarted, readiness(corev1.ConditionTrue, justNow)), tenants: present,
			unready: []pool.UnreadyPod{{Name: "shop/web-1", Node: "a", Since: justNow, Restarts: 3}},
		},
		"recovered":  {pod: webPod(restarted), tenants: serving},
		"just ready": {pod: webPod(readiness(corev1.ConditionTrue, justNow)), tenants: serving},

		"do-not-disrupt":       {pod: webPod(annotated(DoNotDisrupt, "true")), tenants: pool.Tenants{Pods: 1, Ready: web, Undisturbed: "shop/web-1", AskToStay: true}},
		"do-not-disrupt false": {pod: webPod(annotated(DoNotDisrupt, "false")), tenants: serving},
		"not safe to evict":    {pod: webPod(annotated(SafeToEvict, "false")), tenants: pool.Tenants{Pods: 1, Ready: web, AskToStay: true}},
		"safe to evict":        {pod: webPod(annotated(SafeToEvict, "true")), tenants: serving},

		"a ready daemon":               {pod: webPod(daemon), tenants: pool.Tenants{Daemons: map[string]bool{"shop/web": true}}},
		"an unready daemon":            {pod: webPod(daemon, readiness(corev1.ConditionFalse, now)), tenants: daemonDown},
		"a daemon between two crashes": {pod: webPod(daemon, restarted, readiness(corev1.ConditionTrue, justNow)), tenants: daemonDown},
		"a daemon that does not fit":   {pod: webPod(daemon, unscheduled, pinned), tenants: daemonDown},
		"a daemon that was refused":    {pod: webPod(daemon, inPhase(corev1.PodFailed)), tenants: daemonDown},
	} {
		t.Run(name, func(t *testing.T) {
			census := takeCensus([]*cachedPod{slimPod(c.pod)}, nil, []string{"a"}, now)
			wantEqual(t, census.Tenants, map[string]pool.Tenants{"a": c.tenants})
			wantEqual(t, census.Unready["shop/web"], c.unready)
		})
	}
}

func TestCensusNamesTheBudgetThatBlocks(t *testing.T) {
	type budgets = []*policyv1.PodDisruptionBudget
	budget := func(name string, healthy int32, edits ...func(*policyv1.PodDisruptionBudget)) *policyv1.PodDisruptionBudget {
		b := &policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name},
			Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}},
			Status:     policyv1.PodDisruptionBudgetStatus{DesiredHealthy: 2, CurrentHealthy: healthy, DisruptionsAllowed: max(healthy-2, 0)},
		}
		for _, edit := range edits {
			edit(b)
		}
		return b
	}
	selecting := func(selector *metav1.LabelSelector) budgets {
		return budgets{budget("one", 2, func(b *policyv1.PodDisruptionBudget) { b.Spec.Selector = selector })}
	}
	lenient := func(b *policyv1.PodDisruptionBudget) { b.Spec.UnhealthyPodEvictionPolicy = new(policyv1.AlwaysAllow) }
	const blocked = "the budget one allows no eviction of pod shop/web-1"
	unready := webPod(readiness(corev1.ConditionFalse, now))
	for name, c := range map[string]struct {
		pod     *corev1.Pod
		budgets budgets
		want    string
	}{
		"with room":            {webPod(), budgets{budget("one", 3)}, ""},
		"spent":                {webPod(), budgets{budget("one", 2, lenient)}, blocked},
		"of another namespace": {webPod(), budgets{budget("one", 2, func(b *policyv1.PodDisruptionBudget) { b.Namespace = "other" })}, ""},
		"for other pods":       {webPod(), selecting(&metav1.LabelSelector{MatchLabels: map[string]string{"app": "db"}}), ""},
		"for all pods":         {webPod(), selecting(&metav1.LabelSelector{}), blocked},
		"for no pod":           {webPod(), selecting(nil), ""},
		"two with room": {
			webPod(), budgets{budget("two", 3), budget("one", 3)},
			"the budgets one and two both cover pod shop/web-1, and Kubernetes evicts no such pod",
		},
		"a pending pod":                     {webPod(inPhase(corev1.PodPending)), budgets{budget("one", 1)}, ""},
		"an unready pod, budget met":        {unready, budgets{budget("one", 2)}, ""},
		"an unready pod, budget broken":     {unready, budgets{budget("one", 1)}, blocked},
		"an unready pod, under AlwaysAllow": {unready, budgets{budget("one", 1, lenient)}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			wantEqual(t, takeCensus([]*cachedPod{slimPod(c.pod)}, c.budgets, []string{"a"}, now).Tenants["a"].Blocker, c.want)
		})
	}
}

func TestCameBack(t *testing.T) {
	everything := corev1.Toleration{Operator: corev1.TolerationOpExists}
	for name, c := range map[string]struct {
		toleration  corev1.Toleration
		afterCordon time.Duration
		want        bool
	}{
		"tolerates all":                   {everything, time.Second, true},
		"tolerates all, and was there":    {everything, -time.Second, false},
		"tolerates all, the same second":  {everything, 0, false},
		"tolerates the cordon":            {corev1.Toleration{Key: corev1.TaintNodeUnschedulable, Effect: "NoSchedule"}, time.Second, true},
		"tolerates another value":         {corev1.Toleration{Key: corev1.TaintNodeUnschedulable, Value: "true"}, time.Second, false},
		"tolerates another effect":        {corev1.Toleration{Operator: corev1.TolerationOpExists, Effect: "NoExecute"}, time.Second, false},
		"sent by a scheduler that lagged": {corev1.Toleration{Key: "other"}, time.Second, false},
		"came while the cordon was off":   {corev1.Toleration{Key: "other"}, 2 * time.Minute, false},
	} {
		t.Run(name, func(t *testing.T) {
			pod := webPod(func(p *corev1.Pod) { p.Spec.Tolerations = []corev1.Toleration{c.toleration} })
			wantEqual(t, cameBack(pod, pool.Node{DrainingSince: hourAgo.Add(-c.afterCordon)}), c.want)
			wantEqual(t, cameBack(pod, pool.Node{}), false)
		})
	}
}

func TestCensusFindsZonalVolumes(t *testing.T) {
	claims := func(p *corev1.Pod) {
		p.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}}}
	}
	volume := func(namespace string, zones ...string) *corev1.PersistentVolume {
		term := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: "topology.ebs.csi.aws.com/zone", Operator: "In", Values: zones}}}
		return &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "pv-1"}, Spec: corev1.PersistentVolumeSpec{
			ClaimRef:     &corev1.ObjectReference{Namespace: namespace, Name: "data"},
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}}},
		}}
	}
	inB := []pool.ZonalVolume{{Name: "pv-1", Zone: "b", Pod: "shop/web-1", Workload: "shop/web"}}
	for name, c := range map[string]struct {
		pod              *corev1.Pod
		volume           *corev1.PersistentVolume
		onNode, unplaced []pool.ZonalVolume
	}{
		"a running pod's":            {pod: webPod(claims), volume: volume("shop", "b"), onNode: inB},
		"a Pending pod's":            {pod: webPod(claims, unscheduled), volume: volume("shop", "b"), unplaced: inB},
		"one that two zones can use": {pod: webPod(claims), volume: volume("shop", "b", "c")},
		"a namesake's claim":         {pod: webPod(claims), volume: volume("other", "b")},
		"a finished Job's":           {pod: webPod(claims, ownedBy("Job"), inPhase(corev1.PodSucceeded)), volume: volume("shop", "b")},
		"one on another pool's Node": {pod: webPod(claims, func(p *corev1.Pod) { p.Spec.NodeName = "b" }), volume: volume("shop", "b")},
	} {
		t.Run(name, func(t *testing.T) {
			pods := []*cachedPod{slimPod(c.pod)}
			census := takeCensus(pods, nil, []string{"a"}, now)
			addVolumes(&census, pods, []*cachedVolume{slimVolume(c.volume)})
			wantEqual(t, census.Tenants["a"].Volumes, c.onNode)
			wantEqual(t, census.Unplaced, c.unplaced)
		})
	}
}

func TestCensusListsTheWorkloadsThatHaveAPod(t *testing.T) {
	for name, c := range map[string]struct {
		pod    *corev1.Pod
		listed bool
	}{
		"ready, on another pool's Node": {webPod(), true},
		"not started":                   {webPod(inPhase(corev1.PodPending)), true},
		"being deleted":                 {webPod(deletedAt(now)), false},
		"finished":                      {webPod(inPhase(corev1.PodFailed)), false},
	} {
		t.Run(name, func(t *testing.T) {
			wantEqual(t, takeCensus([]*cachedPod{slimPod(c.pod)}, nil, nil, now).Workloads.Has("shop/web"), c.listed)
		})
	}
}
