package decide

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/network"
)

const nvidiaGPU corev1.ResourceName = "nvidia.com/gpu"

// reportCapacity describes the least of the pool's instance types, for an autoscaler. Without their facts it leaves the last report.
func (d *decision) reportCapacity() {
	types := d.want.Request.InstanceTypes
	var least network.InstanceType
	for i, name := range types {
		hardware, known := d.seen.Hardware.Value[name]
		if !known {
			return
		}
		if i == 0 {
			least = hardware
		}
		least.VCPUs, least.MemoryMiB, least.NVIDIAGPUs = min(least.VCPUs, hardware.VCPUs), min(least.MemoryMiB, hardware.MemoryMiB), min(least.NVIDIAGPUs, hardware.NVIDIAGPUs)
	}
	if len(types) == 0 {
		return
	}
	report := &d.plan.Report
	report.Capacity = corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewQuantity(int64(least.VCPUs), resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(least.MemoryMiB<<20, resource.BinarySI),
	}
	if least.NVIDIAGPUs > 0 {
		report.Capacity[nvidiaGPU] = *resource.NewQuantity(int64(least.NVIDIAGPUs), resource.DecimalSI)
	}
	report.NodeInfo = v1beta2.NodeInfo{Architecture: "amd64", OperatingSystem: "linux"}
	if d.seen.Architecture(types[0]) == pool.ARM {
		report.NodeInfo.Architecture = "arm64"
	}
	if d.seen.Images[d.applied.Image.ID].Value.Windows || d.want.Nodegroup != nil && strings.HasPrefix(string(d.want.Nodegroup.AMIType), "WINDOWS") {
		report.NodeInfo.OperatingSystem = "windows"
	}
}
