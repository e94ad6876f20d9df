//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/test/awsfake"
	"github.com/cluster-api-berth/berth/test/stack"
)

// An instance of unjoinableImage gets no Node in a machineSite.
const unjoinableImage = "ami-0bbbbbbbbbbbbbbb1"

// machineSite is a site with an EKS cluster in the namespace default, whose Nodes run pods.
type machineSite struct {
	site
	release release
	cloud   *awsfake.Cloud
	cluster *stack.Cluster
	// endpoint is the stand-in's URL, and env points the AWS SDK at it.
	endpoint string
	env      []string

	mu sync.Mutex
	// sick is an instance whose kubelet does not report.
	sick string
	// history has a line, once, for each thing that befell a Node or an instance.
	history []string
}

func startMachineSite(t *testing.T) *machineSite {
	m := &machineSite{release: buildRelease(t), cloud: awsfake.New(awsfake.Options{})}
	server := httptest.NewServer(m.cloud)
	t.Cleanup(server.Close)
	m.site, m.endpoint, m.env = startSite(t, m.release, server.URL), server.URL, awsfake.Environ(server.URL)
	untilTheEnd(t, m.StartKubelet(t.Context(), &stack.Kubelet{
		Instances: m.cloud.Instances, RunPods: true, PodStop: 300 * time.Millisecond,
		NeverJoins: func(i *awsfake.Instance) bool { return i.ImageID == unjoinableImage },
		Unreachable: func(i *awsfake.Instance) bool {
			m.mu.Lock()
			defer m.mu.Unlock()
			return i.ID == m.sick
		},
	}))

	managed := newObject(infrastructure("AWSManagedCluster"), "test")
	check(t, m.Client.Create(t.Context(), managed))
	check(t, m.Client.Patch(t.Context(), managed, stack.MergePatch(`{"spec": {%s}}`, endpointField)))
	check(t, m.Client.Status().Patch(t.Context(), managed, stack.MergePatch(`{"status": {"ready": true}}`)))
	m.cluster = must(m.CreateCluster(t.Context(), stack.ClusterOptions{Namespace: "default", Region: m.cloud.Default(), EKS: true}))(t)
	check(t, m.Client.Status().Patch(t.Context(), m.cluster.Infrastructure, stack.MergePatch(`{"status": {"initialized": true, "externalManagedControlPlane": true}}`)))

	m.cloud.OnEnd(func(end awsfake.End) {
		pods, err := m.EvictablePods(t.Context(), end.Instance.ID)
		if err != nil && t.Context().Err() == nil {
			t.Error(err)
		}
		m.note("%s ended with %d pods", end.Instance.ID, len(pods))
	})
	m.follow(t, corev1.SchemeGroupVersion.WithKind("Node"), func(event watch.EventType, node *unstructured.Unstructured) {
		for _, entry := range node.GetManagedFields() {
			if entry.Manager == "berth" && strings.Contains(entry.FieldsV1.GetRawString(), "f:unschedulable") {
				m.note("%s was drained by Berth", node.GetName())
			}
		}
		if cordoned, _, _ := unstructured.NestedBool(node.Object, "spec", "unschedulable"); cordoned {
			m.note("%s was cordoned", node.GetName())
		}
		if event == watch.Deleted {
			m.note("%s lost its Node", node.GetName())
		}
	})
	m.follow(t, infrastructure("AWSMachine"), func(_ watch.EventType, machine *unstructured.Unstructured) {
		if _, paused := machine.GetAnnotations()[clusterv1.PausedAnnotation]; !paused && machine.GetDeletionTimestamp() != nil {
			m.note("CAPA would end the instance of %s", machine.GetName())
		}
	})
	return m
}

func newObject(kind schema.GroupVersionKind, name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	object.SetNamespace("default")
	object.SetName(name)
	return object
}

// follow shows every version of a kind's objects to see, until the test ends.
func (m *machineSite) follow(t *testing.T, kind schema.GroupVersionKind, see func(watch.EventType, *unstructured.Unstructured)) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind)
	events := must(m.Client.Watch(t.Context(), list, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}))(t)
	done := make(chan struct{})
	t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		for event := range events.ResultChan() {
			if object, ok := event.Object.(*unstructured.Unstructured); ok {
				see(event.Type, object)
			}
		}
		if t.Context().Err() == nil {
			t.Errorf("the watch of each %s ended early", kind.Kind)
		}
	}()
}

func (m *machineSite) note(format string, args ...any) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if line := fmt.Sprintf(format, args...); !slices.Contains(m.history, line) {
		m.history = append(m.history, line)
	}
}

// wantHistory waits until exactly these things have happened since it was last called, in any order.
func (m *machineSite) wantHistory(t *testing.T, step string, want ...string) {
	t.Helper()
	eventually(t, step, func() error {
		m.mu.Lock()
		defer m.mu.Unlock()
		err := differ(slices.Sorted(slices.Values(m.history)), slices.Sorted(slices.Values(want)))
		if err == nil {
			m.history = nil
		}
		return err
	})
	t.Log(time.Now().Format(time.TimeOnly), step)
}

// machineEach waits until there are so many instances, each with an AWSPoolMachine and a Machine that has its Node.
func (m *machineSite) machineEach(t *testing.T, count int) (instances []string) {
	t.Helper()
	eventually(t, "a Machine for each instance", func() error {
		var want, machines []string
		instances = nil
		for _, instance := range m.cloud.Instances() {
			instances, want = append(instances, instance.ID), append(want, strings.Join([]string{"workers-" + instance.ID, instance.ID, instance.SubnetID}, " "))
		}
		var core clusterv1.MachineList
		var own v1beta2.AWSPoolMachineList
		check(t, errors.Join(m.Client.List(t.Context(), &core), m.Client.List(t.Context(), &own)))
		for i := range min(len(core.Items), len(own.Items)) {
			machines = append(machines, strings.Join([]string{core.Items[i].Name, core.Items[i].Status.NodeRef.Name, own.Items[i].Status.SubnetID}, " "))
		}
		slices.Sort(want)
		return errors.Join(differ(machines, want), differ([]int{len(want), len(core.Items), len(own.Items)}, []int{count, count, count}))
	})
	return instances
}

func (m *machineSite) noMachines(t *testing.T) {
	t.Helper()
	eventually(t, "the end of the Machines", func() error {
		return differ(m.kubectl(t, "get", "machines,awspoolmachines,awsmachines", "-o", "name"), "")
	})
}

func (m *machineSite) runPod(t *testing.T, node string) {
	check(t, m.Client.Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", GenerateName: "web-"},
		Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "app", Image: "app"}}},
	}))
}

// leaveCAPAMachines makes what CAPA's gate MachinePoolMachines leaves of a pool, which must be paused for Berth.
func (m *machineSite) leaveCAPAMachines(t *testing.T, pool *v1beta2.AWSMachinePool) {
	check(t, m.Client.Status().Patch(t.Context(), pool, stack.MergePatch(`{"status": {"infrastructureMachineKind": "AWSMachine"}}`)))
	instances := m.cloud.Instances()
	for i, instance := range instances {
		machine := newObject(infrastructure("AWSMachine"), fmt.Sprint("workers-capa", i))
		machine.Object["spec"] = map[string]any{"providerID": instance.ProviderID()}
		machine.SetLabels(map[string]string{clusterv1.ClusterNameLabel: m.cluster.Name, clusterv1.MachinePoolNameLabel: pool.Name})
		machine.SetFinalizers([]string{"awsmachine.infrastructure.cluster.x-k8s.io"})
		machine.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: v1beta2.GroupVersion.String(), Kind: v1beta2.AWSMachinePoolKind, Name: pool.Name, UID: pool.UID}})
		check(t, m.Client.Create(t.Context(), machine))
		check(t, m.Client.Status().Patch(t.Context(), machine, stack.MergePatch(`{"status": {"ready": true}}`)))
	}
	// Cluster API ignores the events of a handed-over pool.
	m.kubectl(t, "annotate", "machinepool", pool.Name, "example.com/look=again")
	eventually(t, "Machines for CAPA's AWSMachines", func() error {
		return differ(len(strings.Fields(m.kubectl(t, "get", "machines", "-o", "jsonpath={.items[*].status.nodeRef.name}"))), len(instances))
	})
}
