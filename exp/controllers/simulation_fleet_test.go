package controllers

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/capa"
	"github.com/cluster-api-berth/berth/internal/cloud/view"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/test/awsfake"
	"github.com/cluster-api-berth/berth/test/stack"
)

// Every pool and every cluster has the same name, in a namespace of its own.
const poolName, clusterName = "workers", "prod"

// fleet is the simulation's users, and what they have in AWS.
type fleet struct {
	region  *awsfake.Region
	network awsfake.Network
	// disguised is declared private and routed to the internet, which shows only on a later page.
	disguised awsfake.Subnet
	pools     []*simulatedPool
	// stranger describes the group and template of the pools' name, if they are nobody's here.
	stranger string
}

type simulatedPool struct {
	id    view.Pool
	kind  *poolKind
	owner string
	// These name the objects. The store has their present form.
	object      client.Object
	machinePool *clusterv1.MachinePool
	cluster     *clusterv1.Cluster
	secret      *corev1.Secret
	// reimaged says that an edit has called for new instances.
	reimaged bool
}

func (s *simulation) buildNetwork() {
	s.region = s.cloud.Default()
	s.network = s.region.AddNetwork(clusterName)
	s.disguised = s.region.AddSubnet(awsfake.Subnet{VPCID: s.network.VPCID, Zone: "us-east-1a", Public: true})
	s.region.AddEKSCluster("eks", stack.EKSVersion, s.network)
	s.region.Account.AddRole(stack.DefaultNodeRole, awsfake.Trust{})
}

func (s *simulation) buildFleet() {
	first := s.addPool("first", &groupKind)
	if s.random.IntN(2) == 0 {
		s.addPool("second", &groupKind)
	} else {
		s.addPool("eks", &nodegroupKind)
	}
	switch s.random.IntN(3) {
	case 0:
		s.buildOutside("other")
		s.stranger = s.describeStranger()
	case 1:
		s.buildOutside(clusterName)
		edit(s.store, first.object, func(pool client.Object) { pool.SetFinalizers([]string{groupKind.finalizer}) })
	}
}

func (s *simulation) addPool(namespace string, kind *poolKind) *simulatedPool {
	named := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: clusterName}}
	}
	pool := &simulatedPool{
		id: view.Pool{Kind: kind.name, Namespace: namespace, Name: poolName}, kind: kind,
		owner:   ownership.Pool{Kind: kind.name, Namespace: namespace, Cluster: clusterName, Name: poolName}.ID(),
		cluster: &clusterv1.Cluster{ObjectMeta: named(clusterName)}, machinePool: &clusterv1.MachinePool{ObjectMeta: named(poolName)},
		secret: &corev1.Secret{ObjectMeta: named("bootstrap"), Data: map[string][]byte{dataKey: []byte("token")}},
	}
	spec := capa.ClusterSpec{Region: s.region.Name, Network: capa.Network{VPC: capa.VPC{ID: s.network.VPCID}}}
	for _, subnet := range slices.Concat(s.network.Private, s.network.Public, []awsfake.Subnet{s.disguised}) {
		spec.Network.Subnets = append(spec.Network.Subnets, capa.Subnet{ID: subnet.ID, AvailabilityZone: subnet.Zone, IsPublic: new(subnet.Public && subnet.ID != s.disguised.ID)})
	}
	group := stack.NewPool(poolName)
	group.ObjectMeta = named(poolName)
	group.OwnerReferences = []metav1.OwnerReference{{APIVersion: clusterv1.GroupVersion.String(), Kind: "MachinePool", Name: poolName}}
	group.Spec.AvailabilityZoneSubnetType = v1beta2.SubnetTypePrivate
	if kind == &groupKind {
		pool.object, pool.cluster.Spec.InfrastructureRef = group, clusterv1.ContractVersionedObjectReference{Kind: capa.AWSClusterKind, Name: clusterName}
		s.store.put(&capa.AWSCluster{ObjectMeta: named(clusterName), Spec: spec, Status: capa.ClusterStatus{Ready: true}})
	} else {
		managed := stack.NewManagedPool(poolName)
		managed.ObjectMeta, managed.Spec.SubnetRequest = group.ObjectMeta, group.Spec.SubnetRequest
		managed.Spec.AWSLaunchTemplate, managed.Spec.SubnetChangePolicy = &group.Spec.AWSLaunchTemplate, v1beta2.SubnetChangeReplace
		pool.object, pool.cluster.Spec.ControlPlaneRef = managed, clusterv1.ContractVersionedObjectReference{Kind: capa.AWSManagedControlPlaneKind, Name: clusterName}
		spec.EKSClusterName = "eks"
		s.store.put(&capa.AWSManagedControlPlane{ObjectMeta: named(clusterName), Spec: spec, Status: capa.ClusterStatus{Ready: true}})
		s.store.put(&corev1.Secret{ObjectMeta: named(clusterName + "-kubeconfig")})
	}
	pool.cluster.Status.Initialization.InfrastructureProvisioned = new(true)
	pool.machinePool.Spec.ClusterName, pool.machinePool.Spec.Replicas = clusterName, new(int32(2))
	pool.machinePool.Spec.Template.Spec.Bootstrap.DataSecretName = &pool.secret.Name
	s.pools = append(s.pools, pool)
	for _, object := range []client.Object{pool.cluster, pool.secret, pool.machinePool, pool.object} {
		s.store.put(object)
	}
	return pool
}

// buildOutside makes a group and a template of the pools' name, as CAPA would for a cluster.
func (s *simulation) buildOutside(cluster string) {
	var groupTags []astypes.Tag
	var templateTags []ec2types.Tag
	for _, tag := range [][2]string{{"kubernetes.io/cluster/" + cluster, "owned"}, {ownership.RoleTag, "node"}} {
		groupTags, templateTags = append(groupTags, astypes.Tag{Key: &tag[0], Value: &tag[1], PropagateAtLaunch: new(false)}), append(templateTags, ec2types.Tag{Key: &tag[0], Value: &tag[1]})
	}
	_, templateErr := ec2.NewFromConfig(s.cloud.Config()).CreateLaunchTemplate(s.ctx, &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: new(poolName), TagSpecifications: []ec2types.TagSpecification{{ResourceType: ec2types.ResourceTypeLaunchTemplate, Tags: templateTags}},
		LaunchTemplateData: &ec2types.RequestLaunchTemplateData{
			ImageId: new(awsfake.DefaultImage), InstanceType: "m5.large", UserData: new(base64.StdEncoding.EncodeToString([]byte("token"))),
		},
	})
	_, groupErr := autoscaling.NewFromConfig(s.cloud.Config()).CreateAutoScalingGroup(s.ctx, &autoscaling.CreateAutoScalingGroupInput{
		AutoScalingGroupName: new(poolName), MinSize: new(int32(0)), MaxSize: new(int32(10)), DesiredCapacity: new(int32(2)), Tags: groupTags,
		VPCZoneIdentifier: new(strings.Join(awsfake.SubnetIDs(s.network.Private...), ",")),
		LaunchTemplate:    &astypes.LaunchTemplateSpecification{LaunchTemplateName: new(poolName), Version: new("$Latest")},
	})
	if err := errors.Join(templateErr, groupErr); err != nil {
		s.fail("building outside: %w", err)
	}
	s.clock.Step(simulatedPoll)
}

// poolFields are the parts of either kind that the users edit.
type poolFields struct {
	*v1beta2.PoolSpec
	*v1beta2.SubnetRequest
	template *v1beta2.AWSLaunchTemplate
}

func fieldsOf(object client.Object) poolFields {
	if pool, ok := object.(*v1beta2.AWSMachinePool); ok {
		return poolFields{&pool.Spec.PoolSpec, &pool.Spec.SubnetRequest, &pool.Spec.AWSLaunchTemplate}
	}
	pool := object.(*v1beta2.AWSManagedMachinePool)
	return poolFields{&pool.Spec.PoolSpec, &pool.Spec.SubnetRequest, pool.Spec.AWSLaunchTemplate}
}

func pick[T any](s *simulation, choices ...T) T { return choices[s.random.IntN(len(choices))] }

func (s *simulation) editAtRandom() {
	pool := pick(s, s.pools...)
	editSpec := func(change func(poolFields)) {
		edit(s.store, pool.object, func(object client.Object) { change(fieldsOf(object)) })
	}
	tell := func(what string, value any) { s.tell("%s: %s %v", pool.id.Namespace, what, value) }
	switch s.random.IntN(14) {
	case 0, 1:
		replicas := s.random.Int32N(4)
		tell("replicas", replicas)
		edit(s.store, pool.machinePool, func(m *clusterv1.MachinePool) { m.Spec.Replicas = &replicas })
	case 2:
		zones := pick(s, nil, []string{"us-east-1a", "us-east-1b"}, []string{"us-east-1b", "us-east-1c"}, []string{noSuchZone})
		tell("zones", zones)
		editSpec(func(f poolFields) { f.AvailabilityZones = zones })
	case 3:
		subnetType := pick(s, v1beta2.SubnetTypePrivate, v1beta2.SubnetTypePublic)
		tell("subnet type", subnetType)
		editSpec(func(f poolFields) { f.AvailabilityZoneSubnetType = subnetType })
	case 4, 5:
		image := pick(s, awsfake.DefaultImage, awsfake.OtherImage)
		tell("image", image)
		pool.reimaged = pool.reimaged || image != awsfake.DefaultImage
		editSpec(func(f poolFields) { f.template.AMI.ID = image })
	case 6, 7:
		tell("join token", s.store.version)
		edit(s.store, pool.secret, func(secret *corev1.Secret) { secret.Data[dataKey] = fmt.Append(nil, "token ", s.store.version) })
	case 8:
		tags := pick(s, nil, map[string]string{"team": "web"}, map[string]string{"team": "db"})
		tell("tags", tags)
		editSpec(func(f poolFields) { f.AdditionalTags = tags })
	case 9:
		zone := pick(s, "", "us-east-1b")
		tell("evacuate", zone)
		edit(s.store, pool.cluster, func(c *clusterv1.Cluster) { c.Annotations = map[string]string{v1beta2.ExcludeZonesAnnotation: zone} })
	case 10:
		if instances := s.instancesOf(pool); len(instances) > 0 {
			tell("an instance dies", "")
			s.region.ReplaceInstance(pick(s, instances...).ID)
		}
	case 11:
		tell("the status is lost in a move to another manager", "")
		edit(s.store, pool.object, func(object client.Object) { *statusOf(object) = v1beta2.PoolStatus{} })
		s.restart()
	case 12:
		// Only a template's versions say what its instances run, so one that is lost in mid-change is beyond any controller.
		if templates := s.templatesOf(pool); len(templates) > 0 && pool.kind == &groupKind && !pool.reimaged {
			tell("the template is deleted", "")
			s.region.DeleteTemplate(*templates[0].LaunchTemplateId)
		}
	case 13:
		if s.random.IntN(2) == 0 {
			tell("deleted", "")
			edit(s.store, pool.object, func(object client.Object) { object.SetDeletionTimestamp(new(metav1.NewTime(s.clock.Now()))) })
		}
	}
}

const noSuchZone = "us-east-1z"

// mendEdits leaves every pool able to converge, and lets an adopted one move.
func (s *simulation) mendEdits() {
	for _, pool := range s.pools {
		edit(s.store, pool.object, func(object client.Object) {
			if fields := fieldsOf(object); slices.Contains(fields.AvailabilityZones, noSuchZone) {
				fields.AvailabilityZones = nil
			}
			if ownership.FromCAPA(object) {
				metav1.SetMetaDataAnnotation(&object.(*v1beta2.AWSMachinePool).ObjectMeta, v1beta2.ApprovePlacementAnnotation, "true")
			}
		})
	}
}

// replaceStrandedNodes does as a pool's condition says, for the nodes that AWS leaves in a removed subnet.
func (s *simulation) replaceStrandedNodes() {
	for _, pool := range s.pools {
		object := current(s.store, pool.object)
		if object == nil || statusOf(object).Nodes == nil {
			continue
		}
		var stranded []string
		for _, node := range statusOf(object).Nodes.List {
			if node.Replace == "Misplaced" && pool.kind == &groupKind {
				stranded = append(stranded, node.InstanceID)
			}
		}
		if ready := conditionOf(statusOf(object).Conditions, v1beta2.ReadyCondition); len(stranded) > 0 && strings.Contains(ready.Message, "replace-node") {
			s.tell("%s: replace %s", pool.id.Namespace, stranded)
			s.annotate(pool, v1beta2.ReplaceNodesAnnotation, strings.Join(stranded, ","))
		}
	}
}

func (s *simulation) annotate(pool *simulatedPool, key, value string) {
	edit(s.store, pool.object, func(object client.Object) { metav1.SetMetaDataAnnotation(objectsOf(object).Meta(), key, value) })
}
