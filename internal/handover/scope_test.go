package handover_test

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/cluster-api-berth/berth/internal/handover"
	"github.com/cluster-api-berth/berth/test/stack"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type watchFunc func(manager.Manager, handover.Mode, string, func()) (*handover.Scope, error)

// running is a manager with the generated RBAC alone.
type running struct {
	*handover.Scope
	// told gets what RunsAll said at each call of changed.
	told chan bool
	stop func()
}

func start(t *testing.T, s *stack.Stack, user string, watch watchFunc, mode handover.Mode, namespace string) *running {
	t.Helper()
	config := rest.CopyConfig(s.Config)
	config.Impersonate.UserName = user
	mgr, err := manager.New(config, manager.Options{Metrics: server.Options{BindAddress: "0"}})
	check(t, err)
	r := &running{told: make(chan bool, 100)}
	r.Scope, err = watch(mgr, mode, namespace, func() { r.told <- r.RunsAll() })
	check(t, err)
	if mode == handover.Auto && (r.RunsAll() || r.LeavesToCAPA()) {
		t.Fatal("there is an answer before any read")
	}
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- mgr.Start(ctx) }()
	r.stop = sync.OnceFunc(func() {
		cancel()
		check(t, <-done)
	})
	t.Cleanup(r.stop)
	return r
}

func (r *running) becomes(t *testing.T, all bool) {
	t.Helper()
	select {
	case got := <-r.told:
		if got != all || r.LeavesToCAPA() == all {
			t.Fatalf("RunsAll is %t and LeavesToCAPA %t, want %t and %t", got, r.LeavesToCAPA(), all, !all)
		}
	case <-time.After(30 * time.Second):
		t.Fatalf("RunsAll never became %t", all)
	}
}

func (r *running) stays(t *testing.T) {
	t.Helper()
	select {
	case got := <-r.told:
		t.Fatalf("RunsAll changed to %t", got)
	case <-time.After(500 * time.Millisecond):
	}
}

func TestScope(t *testing.T) {
	log.SetLogger(logr.Discard())
	s, err := stack.Start(stack.Options{AWSClusterOnly: true})
	check(t, err)
	t.Cleanup(func() { check(t, s.Stop()) })
	ctx := t.Context()
	kubectl := func(arguments ...string) {
		_, err := s.Kubectl(ctx, arguments...)
		check(t, err)
	}
	kubectl("apply", "-f", filepath.Join(s.Root, "config/rbac/role.yaml"))
	kubectl("create", "clusterrolebinding", "berth", "--clusterrole=berth-manager", "--user=berth")

	meta := metav1.ObjectMeta{Name: "capa"}
	mutating, validating := &admissionv1.MutatingWebhookConfiguration{ObjectMeta: meta}, &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: meta}
	// install gives a configuration one entry, which has no rules and so is never called.
	install := func(configuration client.Object, kind string) {
		t.Helper()
		configuration = configuration.DeepCopyObject().(client.Object)
		check(t, client.IgnoreAlreadyExists(s.Client.Create(ctx, configuration)))
		check(t, s.Client.Patch(ctx, configuration, stack.MergePatch(`{"webhooks": [{"name": "default.%s.infrastructure.cluster.x-k8s.io",
			"admissionReviewVersions": ["v1"], "sideEffects": "None", "clientConfig": {"url": "https://127.0.0.1:1"}}]}`, kind)))
	}
	wantNoRecord := func() {
		t.Helper()
		var records corev1.ConfigMapList
		check(t, s.Client.List(ctx, &records, client.MatchingFields{"metadata.name": handover.RecordName}))
		if len(records.Items) > 0 {
			t.Fatalf("wrote %v", records.Items[0].Data)
		}
	}
	recorded := func(namespace string, count int) {
		t.Helper()
		check(t, stack.Wait(ctx, 30*time.Second, func() error {
			record, err := handover.ReadRecord(ctx, s.Client, namespace)
			if err == nil && len(record) != count {
				err = fmt.Errorf("the record is %q", record)
			}
			return err
		}))
	}

	t.Log("CAPA was never seen, and then it has no pool entries")
	r := start(t, s, "berth", handover.Watch, handover.Auto, "")
	r.becomes(t, true)
	install(mutating, "awscluster")
	install(validating, "awscluster")
	r.stays(t)
	r.stop()
	wantNoRecord()

	t.Log("A dry run follows CAPA, and a fixed mode does not. Neither writes")
	install(validating, "awsmanagedmachinepool")
	r = start(t, s, "berth", handover.WatchReadOnly, handover.Auto, "")
	r.becomes(t, false)
	start(t, s, "berth", handover.Watch, handover.All, "").becomes(t, true)
	install(validating, "awscluster")
	r.becomes(t, true)
	start(t, s, "berth", handover.Watch, handover.HandedOver, "").becomes(t, false)
	r.stop()
	wantNoRecord()

	for _, namespace := range []string{"", "default"} {
		t.Logf("An upgrade of CAPA, with a restart in the middle, in namespace %q", namespace)
		r = start(t, s, "berth", handover.Watch, handover.Auto, namespace)
		r.becomes(t, true)
		install(mutating, "awsmachinepool")
		r.becomes(t, false)
		recorded(namespace, 1)
		// The configuration that is left has no pool entries, and says nothing of the missing one.
		check(t, s.Client.Delete(ctx, mutating))
		install(validating, "awsmachine")
		r.stays(t)
		r.stop()
		check(t, s.Client.Delete(ctx, validating))
		r = start(t, s, "berth", handover.Watch, handover.Auto, namespace)
		r.becomes(t, false)

		install(mutating, "awscluster")
		r.becomes(t, true)
		recorded(namespace, 0)
		check(t, s.Client.Delete(ctx, mutating))
		r.stop()
		r = start(t, s, "berth", handover.Watch, handover.Auto, namespace)
		r.becomes(t, true)
		r.stop()
	}

	t.Log("A manager that may not read has no answer")
	r = start(t, s, "late", handover.Watch, handover.Auto, "")
	r.stays(t)
	kubectl("create", "clusterrolebinding", "late", "--clusterrole=berth-manager", "--user=late")
	r.becomes(t, true)
	kubectl("delete", "clusterrolebinding", "late")
	check(t, stack.Wait(ctx, 30*time.Second, func() error {
		install(validating, fmt.Sprint("kind", time.Now().UnixNano()))
		if r.RunsAll() || r.LeavesToCAPA() {
			return fmt.Errorf("RunsAll is %t and LeavesToCAPA %t", r.RunsAll(), r.LeavesToCAPA())
		}
		return nil
	}))
}

func TestAnUnknownModeIsRefused(t *testing.T) {
	mode := handover.Auto
	if err := mode.Set("some"); err == nil || mode != handover.Auto {
		t.Fatalf("the mode is %s, and the error %v", mode, err)
	}
}
