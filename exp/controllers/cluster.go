package controllers

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/capa"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
)

// ownerPatience spares a write to the status of the many pools that get their owner at once.
const ownerPatience = 10 * time.Second

// infrastructure is a pool's AWSCluster or AWSManagedControlPlane.
type infrastructure struct {
	kind, name string
	capa.ClusterSpec
	capa.ClusterStatus
}

func (i *infrastructure) isEKS() bool { return i.kind == capa.AWSManagedControlPlaneKind }

func (i *infrastructure) securityGroup(role capa.SecurityGroupRole) string {
	return i.NetworkStatus.SecurityGroups[role].ID
}

// readOwners reads the MachinePool and the Cluster, as far as they exist.
func (p *pass) readOwners(ctx context.Context) error {
	namespace, clusterName := p.id.Namespace, p.object.GetLabels()[clusterv1.ClusterNameLabel]
	for _, owner := range p.object.GetOwnerReferences() {
		if owner.Kind != "MachinePool" || !strings.HasPrefix(owner.APIVersion, clusterv1.GroupVersion.Group+"/") {
			continue
		}
		machinePool := &clusterv1.MachinePool{}
		if found, err := p.get(ctx, namespace, owner.Name, machinePool); err != nil {
			return err
		} else if found {
			p.machinePool, clusterName = machinePool, machinePool.Spec.ClusterName
		}
	}
	p.owner = ownership.Pool{Kind: p.kind.name, Namespace: namespace, Cluster: clusterName, Name: p.id.Name, FromCAPA: ownership.FromCAPA(p.object)}
	if clusterName == "" {
		return nil
	}
	cluster := &clusterv1.Cluster{}
	found, err := p.get(ctx, namespace, clusterName, cluster)
	if found {
		p.cluster = cluster
	}
	return err
}

func (p *pass) awaitOwners() error {
	if p.machinePool == nil {
		p.silent = len(statusOf(p.stored).Conditions) == 0 && !p.lasted(ownerTimer, ownerPatience)
		return waiting(v1beta2.WaitingForOwnerReason, "No MachinePool owns the pool yet; one must name it in its infrastructureRef")
	}
	if p.cluster == nil {
		return waiting(v1beta2.WaitingForClusterReason, "Cluster %s does not exist", p.owner.Cluster)
	}
	return nil
}

// readInfrastructure follows the Cluster's references or, once it is gone, its label.
func (p *pass) readInfrastructure(ctx context.Context) error {
	if p.cluster == nil {
		return p.readOrphanedInfrastructure(ctx)
	}
	reference := p.cluster.Spec.InfrastructureRef
	if p.cluster.Spec.ControlPlaneRef.Kind == capa.AWSManagedControlPlaneKind {
		reference = p.cluster.Spec.ControlPlaneRef
	}
	return p.readInfrastructureNamed(ctx, reference.Kind, reference.Name)
}

func (p *pass) readInfrastructureNamed(ctx context.Context, kind, name string) error {
	var found bool
	var err error
	switch kind {
	case capa.AWSClusterKind:
		var object capa.AWSCluster
		found, err = p.get(ctx, p.id.Namespace, name, &object)
		p.infra = infrastructure{kind, name, object.Spec, object.Status}
	case capa.AWSManagedControlPlaneKind:
		var object capa.AWSManagedControlPlane
		found, err = p.get(ctx, p.id.Namespace, name, &object)
		p.infra = infrastructure{kind, name, object.Spec, object.Status}
		p.owner.EKSCluster = object.Spec.EKSClusterName
	default:
		return waiting(v1beta2.WaitingForClusterReason, "Cluster %s refers to no AWSCluster or AWSManagedControlPlane", p.owner.Cluster)
	}
	switch {
	case err != nil:
		return err
	case !found:
		return waiting(v1beta2.WaitingForClusterReason, "%s %s does not exist", kind, name)
	case p.infra.Region == "":
		return waiting(v1beta2.WaitingForClusterReason, "%s %s has no spec.region", kind, name)
	case p.infra.isEKS() && p.infra.EKSClusterName == "":
		return waiting(v1beta2.WaitingForClusterReason, "%s %s has no spec.eksClusterName", kind, name)
	}
	return nil
}

func (p *pass) readOrphanedInfrastructure(ctx context.Context) error {
	var controlPlanes capa.AWSManagedControlPlaneList
	var clusters capa.AWSClusterList
	list := func(into client.ObjectList) error {
		err := p.client.List(ctx, into, client.InNamespace(p.id.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: p.owner.Cluster})
		if meta.IsNoMatchError(err) {
			return nil
		}
		return err
	}
	switch err := errors.Join(list(&controlPlanes), list(&clusters)); {
	case err != nil:
		return fromAPI(err)
	case len(controlPlanes.Items) == 1:
		return p.readInfrastructureNamed(ctx, capa.AWSManagedControlPlaneKind, controlPlanes.Items[0].Name)
	case len(clusters.Items) == 1:
		return p.readInfrastructureNamed(ctx, capa.AWSClusterKind, clusters.Items[0].Name)
	}
	p.returnIn(p.PollInterval)
	return waiting(v1beta2.WaitingForClusterReason, "Cluster %q and its infrastructure, which held the region and the credentials, do not exist", p.owner.Cluster)
}

// awaitInfrastructure also looks at the infrastructure's own status: a template
// made before its security groups are known would replace every node twice.
func (p *pass) awaitInfrastructure() error {
	provisioned := ptr.Deref(p.cluster.Status.Initialization.InfrastructureProvisioned, false)
	if !provisioned || !p.infra.Ready && p.infra.securityGroup(capa.SecurityGroupNode) == "" {
		return waiting(v1beta2.WaitingForClusterReason, "%s %s is not ready yet", p.infra.kind, p.infra.name)
	}
	return nil
}

// additionalTags returns the cluster's, overridden by the pool's.
func (p *pass) additionalTags() map[string]string {
	tags := map[string]string{}
	maps.Copy(tags, p.infra.AdditionalTags)
	maps.Copy(tags, p.spec.AdditionalTags)
	return tags
}

// kubernetesVersion is the MachinePool's, or else the EKS control plane's.
func (p *pass) kubernetesVersion() string {
	return cmp.Or(p.machinePool.Spec.Template.Spec.Version, p.infra.Version)
}
