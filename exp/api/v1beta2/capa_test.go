package v1beta2_test

import (
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The pools have what CAPA's defaults add, what its controllers write back, and its old-style conditions.
var storedByCAPA = map[string]struct{ spec, status string }{
	group: {`
spec:
  minSize: 1
  maxSize: 4
  defaultCoolDown: 5m0s
  defaultInstanceWarmup: 5m0s
  providerID: arn:aws:autoscaling:us-east-1:111111111111:autoScalingGroup:1:autoScalingGroupName/web
  providerIDList: [aws:///us-east-1a/i-1]
  ignition: {storageType: ClusterObjectStore, version: "2.3"}
  mixedInstancesPolicy:
    instancesDistribution: {onDemandAllocationStrategy: prioritized, onDemandBaseCapacity: 0, onDemandPercentageAboveBaseCapacity: 100, spotAllocationStrategy: lowest-price}
  awsLaunchTemplate:
    ami: {}
    sshKeyName: ""
    marketType: OnDemand
    rootVolume: {deviceName: /dev/xvda, size: 50}
    instanceMetadataOptions: {httpEndpoint: enabled, httpPutResponseHopLimit: 1, httpTokens: optional, instanceMetadataTags: disabled}
`, `
status:
  ready: true
  replicas: 1
  asgStatus: ""
  launchTemplateID: lt-1
  launchTemplateVersion: "7"
  infrastructureMachineKind: AWSMachine
  instances: [{instanceID: i-1, version: v1.33.0}]
  conditions:
  - {type: ASGReady, status: "True", lastTransitionTime: "2026-01-01T00:00:00Z"}
  - {type: InstanceRefreshStarted, status: "False", severity: Warning, reason: InstanceRefreshNotReady, lastTransitionTime: "2026-01-01T00:00:00Z"}
`},
	nodegroup: {`
spec:
  eksNodegroupName: default_web
  amiType: AL2_x86_64
  capacityType: onDemand
  roleName: eks-nodegroup.cluster-api-provider-aws.sigs.k8s.io
  updateConfig: {maxUnavailable: 1}
  providerIDList: [aws:///us-east-1a/i-1]
  taints: [{key: gpu, value: "", effect: no-schedule}]
  awsLaunchTemplate:
    ami: {}
    marketType: OnDemand
    # CAPA refuses these two on the other kind alone.
    rootVolume: {deviceName: /dev/xvda, size: 50, throughput: 250}
    additionalSecurityGroups: [{id: sg-1, filters: [{name: "tag:Name", values: [web]}]}]
`, `
status:
  ready: true
  replicas: 1
  failureReason: UpdateError
  failureMessage: it failed
  conditions:
  - {type: EKSNodegroupReady, status: "True", lastTransitionTime: "2026-01-01T00:00:00Z"}
  - {type: IAMNodegroupRolesReady, status: "False", severity: Error, reason: IAMNodegroupRolesReconciliationFailed, message: denied, lastTransitionTime: "2026-01-01T00:00:00Z"}
`},
}

func TestAPoolAsCAPAStoresItCanBeUpdatedAndMoved(t *testing.T) {
	for kind, stored := range storedByCAPA {
		t.Run(kind, func(t *testing.T) {
			pool := object(t, kind, stored.spec)
			must(t, server.Create(t.Context(), pool))
			must(t, server.Status().Patch(t.Context(), pool, merge(t, stored.status)))
			must(t, server.Patch(t.Context(), pool, merge(t, "spec: {availabilityZoneSubnetType: private}")))
			wantCopiesAccepted(t, pool)

			decoded, err := server.Scheme().New(pool.GroupVersionKind())
			must(t, err)
			typed := decoded.(client.Object)
			must(t, server.Get(t.Context(), client.ObjectKeyFromObject(pool), typed))
			must(t, server.Update(t.Context(), typed))
			must(t, server.Status().Update(t.Context(), typed))
		})
	}
}
