package controllers

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
)

// The ledgers say which tags and hooks are the pool's to remove. An entry is
// written before the thing exists, and dropped after it is gone.
const (
	tagLedgerAnnotation  = "sigs.k8s.io/cluster-api-provider-aws-last-applied-tags"
	hookLedgerAnnotation = "berth.cluster.x-k8s.io/lifecycle-hooks"
)

// claim stores, in one write, all that must be on the pool before AWS is changed.
func (p *pass) claim(ctx context.Context) error {
	controllerutil.AddFinalizer(p.object, p.kind.finalizer)
	origin := v1beta2.OriginBerth
	if p.owner.FromCAPA {
		origin = v1beta2.OriginCAPA
	}
	p.annotate(v1beta2.OriginAnnotation, origin)
	p.annotate(fieldsAnnotation, strings.Join(p.steps.ownFields(), " "))
	// Deletion needs the cluster's name when the MachinePool is gone.
	labels := map[string]string{}
	maps.Copy(labels, p.object.GetLabels())
	labels[clusterv1.ClusterNameLabel] = p.owner.Cluster
	p.object.SetLabels(labels)

	tags := p.tagLedger()
	maps.Copy(tags, p.additionalTags())
	p.setLedgers(tags, slices.Concat(p.hookLedger(), p.hookNames()))
	return p.saveSpec(ctx)
}

// closeLedgers is for a pass that found nothing left to remove.
func (p *pass) closeLedgers() {
	tags, hooks := p.additionalTags(), p.hookNames()
	if (len(p.tagLedger()) > len(tags) || len(p.hookLedger()) > len(hooks)) && p.lasted(ledgerTimer, p.PollInterval) {
		p.setLedgers(tags, hooks)
	}
}

func (p *pass) setLedgers(tags map[string]string, hooks []string) {
	if !maps.Equal(tags, p.tagLedger()) {
		encoded, _ := json.Marshal(tags) // A map of strings always encodes.
		p.annotate(tagLedgerAnnotation, string(encoded))
	}
	p.annotate(hookLedgerAnnotation, strings.Join(slices.Compact(slices.Sorted(slices.Values(hooks))), " "))
}

func (p *pass) tagLedger() map[string]string {
	var tags map[string]string
	// A ledger that cannot be read claims no tag, which is the safe side.
	if json.Unmarshal([]byte(p.object.GetAnnotations()[tagLedgerAnnotation]), &tags) != nil || tags == nil {
		return map[string]string{}
	}
	return tags
}

// managedTags returns the keys that may be removed from a resource: the ledger's, and more.
func (p *pass) managedTags(more ...string) []string {
	return slices.AppendSeq(more, maps.Keys(p.tagLedger()))
}

func (p *pass) hookLedger() []string {
	return strings.Fields(p.object.GetAnnotations()[hookLedgerAnnotation])
}

func (p *pass) hookNames() []string {
	var names []string
	for _, hook := range p.spec.LifecycleHooks {
		names = append(names, hook.Name)
	}
	return names
}

// annotate sets an annotation, or removes it for an empty value.
func (p *pass) annotate(key, value string) {
	annotations := p.object.GetAnnotations()
	if value == "" {
		delete(annotations, key)
		return
	}
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[key] = value
	p.object.SetAnnotations(annotations)
}
