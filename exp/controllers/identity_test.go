package controllers_test

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/capa"
	"github.com/cluster-api-berth/berth/test/awsfake"
	"github.com/cluster-api-berth/berth/test/stack"
)

// addAccount returns a cluster in another account, reached by the identity.
func (w *world) addAccount(account *awsfake.Account, kind, name string) *world {
	return w.in(w.addCluster(stack.ClusterOptions{Region: account.Region(awsfake.DefaultRegion), Edit: func(spec *capa.ClusterSpec) {
		spec.IdentityRef = &capa.IdentityReference{Kind: kind, Name: name}
	}}))
}

func (w *world) addStaticIdentity(name, key string) *capa.AWSClusterStaticIdentity {
	w.Helper()
	identity := &capa.AWSClusterStaticIdentity{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: capa.IdentitySpec{SecretRef: name, AllowedNamespaces: &capa.AllowedNamespaces{}}}
	w.must(errors.Join(w.Client.Create(w.Context(), identity), w.Client.Create(w.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: w.options.IdentitySecretNamespace, Name: name},
		StringData: map[string]string{"AccessKeyID": key, "SecretAccessKey": awsfake.SecretKey},
	})))
	return identity
}

func TestRoleChainIsCheckedAtEveryLink(t *testing.T) {
	w := prepare(t, setting{})
	hub, spoke := w.cloud.Account("222222222222"), w.cloud.Account("333333333333")
	hub.AddAccessKey("AKIAHUB")
	static := w.addStaticIdentity("chain-source", "AKIAHUB")
	w.must(w.Client.Create(t.Context(), &capa.AWSClusterRoleIdentity{ObjectMeta: metav1.ObjectMeta{Name: "chain"}, Spec: capa.IdentitySpec{
		RoleARN: spoke.AddRole("berth", awsfake.Trust{Account: hub.ID, ExternalID: "secret-word"}), ExternalID: "secret-word",
		AllowedNamespaces: &capa.AllowedNamespaces{}, SourceIdentityRef: &capa.IdentityReference{Kind: capa.StaticIdentityKind, Name: static.Name},
	}}))
	tenant := w.addAccount(spoke, capa.RoleIdentityKind, "chain")
	w.start()
	own, theirs := stack.NewPool("workers"), stack.NewPool("workers")
	w.add(own, 1)
	tenant.add(theirs, 2)
	w.awaitMembers(own, 1)
	tenant.awaitMembers(theirs, 2)
	w.must(differs("group names", []string{own.Status.GroupName, theirs.Status.GroupName}, []string{"workers", "workers"}))

	w.patch(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: theirs.Namespace}}, `{"metadata": {"labels": {"tenant": "blue"}}}`)
	for _, c := range []struct {
		allowed string
		want    v1beta2.ConditionReason
	}{
		{`null`, v1beta2.IdentityUnusableReason},
		{`{"list": ["` + theirs.Namespace + `"]}`, v1beta2.ReadyReason},
		{`{"list": []}`, v1beta2.IdentityUnusableReason},
		{`{"selector": {"matchLabels": {"tenant": "blue"}}}`, v1beta2.ReadyReason},
		{`{"selector": {"matchLabels": {"tenant": "red"}}}`, v1beta2.IdentityUnusableReason},
	} {
		w.patch(static, `{"spec": {"allowedNamespaces": %s}}`, c.allowed)
		w.await(theirs, v1beta2.ReadyCondition, c.want)
	}
	w.forgetCalls()
	w.must(w.Client.Delete(t.Context(), theirs))
	w.await(theirs, v1beta2.ReadyCondition, v1beta2.DeletionBlockedReason, "allowedNamespaces")
	w.wantWrites()
}

func TestIdentityThatLeadsElsewhereMakesNoSecondGroup(t *testing.T) {
	w := newWorld(t, setting{})
	pool := w.runningGroup(1)
	w.cloud.Account("222222222222").AddAccessKey("AKIAOTHER")
	w.addStaticIdentity("elsewhere", "AKIAOTHER")
	w.patch(w.cluster.Infrastructure, `{"spec": {"identityRef": {"kind": %q, "name": "elsewhere"}}}`, capa.StaticIdentityKind)
	w.await(pool, v1beta2.ReadyCondition, v1beta2.IdentityUnusableReason, awsfake.DefaultAccount, "222222222222")
	w.patch(w.cluster.Infrastructure, `{"spec": {"identityRef": {"kind": %q, "name": "default"}}}`, capa.ControllerIdentityKind)
	w.await(pool, v1beta2.ReadyCondition, v1beta2.IdentityUnusableReason, "default does not exist")
	w.must(w.Client.Create(t.Context(), &capa.AWSClusterControllerIdentity{
		ObjectMeta: metav1.ObjectMeta{Name: "default"}, Spec: capa.IdentitySpec{AllowedNamespaces: &capa.AllowedNamespaces{}},
	}))
	w.awaitReady(pool)
	w.wantWrites()
}

func TestAccountThatHangsHoldsUpNoOther(t *testing.T) {
	w := prepare(t, setting{})
	stuck := w.cloud.Account("222222222222")
	stuck.AddAccessKey("AKIASTUCK")
	w.addStaticIdentity("stuck", "AKIASTUCK")
	tenant := w.addAccount(stuck, capa.StaticIdentityKind, "stuck")
	release := make(chan struct{})
	w.cloud.SetHook(func(call awsfake.Call) awsfake.Fault {
		if call.Account == stuck.ID {
			select {
			case <-release:
			case <-t.Context().Done():
			}
		}
		return awsfake.Fault{}
	})
	const morePoolsThanPlaces = 20
	for i := range morePoolsThanPlaces {
		tenant.add(stack.NewPool("stuck-"+string(rune('a'+i))), 0)
	}
	w.start()
	w.runningGroup(1)
	close(release)
	w.eventually(func() error { return differs("groups", len(tenant.region.Groups()), morePoolsThanPlaces) })
}
