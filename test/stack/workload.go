package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ErrNoPodControllers means that the API server came without the other programs, as it does from setup-envtest.
var ErrNoPodControllers = errors.New("kube-scheduler and kube-controller-manager are not beside kube-apiserver: install micromamba, and unset KUBEBUILDER_ASSETS")

const podControllers = "deployment,replicaset,statefulset,daemonset,job,disruption,nodelifecycle,taint-eviction-controller,podgc,persistentvolume-binder"

// RunPodControllers runs the real kube-scheduler and kube-controller-manager until stop is called. They
// act on the whole API server, so every Node needs a Kubelet with RunPods: give such a test its own Stack.
// There is no garbage collector. stop fails if either program has ended by itself.
func (s *Stack) RunPodControllers() (stop func() error, err error) {
	return s.runPrograms(map[string][]string{
		// A pod whose wake-up the scheduler misses would otherwise wait five minutes for its next try.
		"kube-scheduler":          {"--pod-max-in-unschedulable-pods-duration=10s"},
		"kube-controller-manager": {"--controllers=" + podControllers, "--node-monitor-period=1s"},
	})
}

// RunScheduler runs kube-scheduler alone, for a test that makes its own pods and Nodes.
func (s *Stack) RunScheduler() (stop func() error, err error) {
	return s.runPrograms(map[string][]string{"kube-scheduler": nil})
}

func (s *Stack) runPrograms(flagsByName map[string][]string) (stop func() error, err error) {
	var processes []*Process
	stop = func() (err error) {
		for _, process := range processes {
			err = errors.Join(err, process.Exited())
			process.Kill()
		}
		processes = nil
		return err
	}
	// With no secure port they listen on nothing.
	shared := []string{"--kubeconfig=" + s.Kubeconfig, "--secure-port=0", "--leader-elect=false", "--kube-api-qps=200", "--kube-api-burst=400"}
	for name, flags := range flagsByName {
		process, err := StartProcess(s.Path(name+".log"), nil, filepath.Join(s.Environment.BinaryAssetsDirectory, name), slices.Concat(shared, flags)...)
		if errors.Is(err, os.ErrNotExist) {
			err = fmt.Errorf("%w: %w", ErrNoPodControllers, err)
		}
		if err != nil {
			return nil, errors.Join(err, stop())
		}
		processes = append(processes, process)
	}
	return stop, nil
}

// Workload is a Deployment and a PodDisruptionBudget of one name. Its pods have the label app=<Name>.
type Workload struct {
	Namespace, Name        string
	Replicas, MinAvailable int32
	// Requests is each pod's.
	Requests corev1.ResourceList
}

func (w Workload) selector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": w.Name}}
}

// podTemplate is for pods that prefer Nodes that have few of them.
func (w Workload) podTemplate() corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: w.selector().MatchLabels},
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{{Name: "app", Image: "app", Resources: corev1.ResourceRequirements{Requests: w.Requests}}},
			TopologySpreadConstraints: []corev1.TopologySpreadConstraint{
				{MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.ScheduleAnyway, LabelSelector: w.selector()},
			},
		},
	}
}

// CreateWorkload creates a Workload.
func (s *Stack) CreateWorkload(ctx context.Context, w Workload) error {
	meta := metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name}
	deployment := &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: &w.Replicas, Selector: w.selector(), Template: w.podTemplate()}}
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: meta, Spec: policyv1.PodDisruptionBudgetSpec{
		Selector: w.selector(), MinAvailable: new(intstr.FromInt32(w.MinAvailable)),
	}}
	return errors.Join(s.Client.Create(ctx, budget), s.Client.Create(ctx, deployment))
}

// CreateStatefulSet creates one in place of a Workload's Deployment, with no budget. Its pods have a volume each, in the zones given.
func (s *Stack) CreateStatefulSet(ctx context.Context, w Workload, zones []string) error {
	size := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	modes := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	var errs []error
	for ordinal, zone := range zones {
		claim := fmt.Sprintf("data-%s-%d", w.Name, ordinal)
		inZone := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{zone}}}}
		errs = append(errs, s.Client.Create(ctx, &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "pv-" + claim}, Spec: corev1.PersistentVolumeSpec{
			Capacity: size, AccessModes: modes, ClaimRef: &corev1.ObjectReference{Namespace: w.Namespace, Name: claim},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "ebs.csi.aws.com", VolumeHandle: claim}},
			NodeAffinity:           &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{inZone}}},
		}}))
	}
	return errors.Join(errors.Join(errs...), s.Client.Create(ctx, &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name}, Spec: appsv1.StatefulSetSpec{
		Replicas: new(int32(len(zones))), Selector: w.selector(), Template: w.podTemplate(), PodManagementPolicy: appsv1.ParallelPodManagement,
		VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{
			ObjectMeta: metav1.ObjectMeta{Name: "data"},
			Spec:       corev1.PersistentVolumeClaimSpec{AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size}},
		}},
	}}))
}

// ReadyPods returns the pods of a Workload that count towards its budget.
func (s *Stack) ReadyPods(ctx context.Context, w Workload) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := s.Client.List(ctx, &pods, client.InNamespace(w.Namespace), client.MatchingLabels{"app": w.Name})
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !PodReady(&pod) }), err
}

// EvictablePods returns the pods on a Node that a drain must wait for, those that are still stopping included.
// It does not use the Cloud, so Cloud.OnEnd may call it.
func (s *Stack) EvictablePods(ctx context.Context, node string) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := s.Client.List(ctx, &pods, client.MatchingFields{"spec.nodeName": node})
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		owner := metav1.GetControllerOf(&pod)
		return finished(&pod) || (owner != nil && owner.Kind == "DaemonSet") || metav1.HasAnnotation(pod.ObjectMeta, corev1.MirrorPodAnnotationKey)
	}), err
}
