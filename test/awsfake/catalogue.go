package awsfake

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"time"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// Every region has these images.
const (
	DefaultImage    = "ami-0aaaaaaaaaaaaaaa1"
	OtherImage      = "ami-0aaaaaaaaaaaaaaa2"
	DefaultARMImage = "ami-0aaaaaaaaaaaaaaa3"
)

// The Kubernetes minor versions that have EKS images. Amazon Linux 2 ends earlier.
const (
	firstEKSMinor = 28
	lastAL2Minor  = 32
	lastEKSMinor  = 36
	eksImageOwner = "602401143452"
)

// InstanceType is an EC2 instance type.
type InstanceType struct {
	Name                  string
	ARM                   bool
	VCPUs                 int32
	MemoryMiB             int64
	Interfaces            int32
	AddressesPerInterface int32
	NVIDIAGPUs            int32
	// Zones offer the type. Nil means every zone.
	Zones []string
}

var commonInstanceTypes = []InstanceType{
	{Name: "t3.medium", VCPUs: 2, MemoryMiB: 4096, Interfaces: 3, AddressesPerInterface: 6},
	{Name: "t3.large", VCPUs: 2, MemoryMiB: 8192, Interfaces: 3, AddressesPerInterface: 12},
	{Name: "m5.large", VCPUs: 2, MemoryMiB: 8192, Interfaces: 3, AddressesPerInterface: 10},
	{Name: "m5.xlarge", VCPUs: 4, MemoryMiB: 16384, Interfaces: 4, AddressesPerInterface: 15},
	{Name: "m6i.large", VCPUs: 2, MemoryMiB: 8192, Interfaces: 3, AddressesPerInterface: 10},
	{Name: "m6i.xlarge", VCPUs: 4, MemoryMiB: 16384, Interfaces: 4, AddressesPerInterface: 15},
	{Name: "c5.large", VCPUs: 2, MemoryMiB: 4096, Interfaces: 3, AddressesPerInterface: 10},
	{Name: "m6g.large", ARM: true, VCPUs: 2, MemoryMiB: 8192, Interfaces: 3, AddressesPerInterface: 10},
	{Name: "m7g.large", ARM: true, VCPUs: 2, MemoryMiB: 8192, Interfaces: 3, AddressesPerInterface: 10},
	{Name: "g5.xlarge", VCPUs: 4, MemoryMiB: 16384, Interfaces: 4, AddressesPerInterface: 15, NVIDIAGPUs: 1},
}

func (t InstanceType) offeredIn(zone string) bool {
	return t.Zones == nil || slices.Contains(t.Zones, zone)
}

func (t InstanceType) describe() ec2types.InstanceTypeInfo {
	info := ec2types.InstanceTypeInfo{
		InstanceType:  ec2types.InstanceType(t.Name),
		Hypervisor:    ec2types.InstanceTypeHypervisorNitro,
		ProcessorInfo: &ec2types.ProcessorInfo{SupportedArchitectures: []ec2types.ArchitectureType{ec2types.ArchitectureType(architecture(t.ARM))}},
		VCpuInfo:      &ec2types.VCpuInfo{DefaultVCpus: &t.VCPUs},
		MemoryInfo:    &ec2types.MemoryInfo{SizeInMiB: &t.MemoryMiB},
		NetworkInfo: &ec2types.NetworkInfo{
			MaximumNetworkInterfaces:  &t.Interfaces,
			Ipv4AddressesPerInterface: &t.AddressesPerInterface,
			DefaultNetworkCardIndex:   new(int32(0)),
			NetworkCards:              []ec2types.NetworkCardInfo{{NetworkCardIndex: new(int32(0)), MaximumNetworkInterfaces: &t.Interfaces}},
		},
	}
	if t.NVIDIAGPUs > 0 {
		info.GpuInfo = &ec2types.GpuInfo{Gpus: []ec2types.GpuDeviceInfo{{Manufacturer: new("NVIDIA"), Count: &t.NVIDIAGPUs}}}
	}
	return info
}

func architecture(arm bool) ec2types.ArchitectureValues {
	if arm {
		return ec2types.ArchitectureValuesArm64
	}
	return ec2types.ArchitectureValuesX8664
}

func (r *Region) instanceType(name string) (InstanceType, bool) {
	i := slices.IndexFunc(r.instanceTypes, func(t InstanceType) bool { return t.Name == name })
	if i < 0 {
		return InstanceType{}, false
	}
	return r.instanceTypes[i], true
}

// stock gives a new region what AWS itself provides.
func (r *Region) stock() {
	var short string
	for i, word := range strings.Split(r.Name, "-") {
		if i > 0 && word != "" {
			word = word[:1]
		}
		short += word
	}
	for i, letter := range []string{"a", "b", "c"} {
		r.addZone(r.Name+letter, fmt.Sprintf("%s-az%d", short, i+1), "availability-zone")
	}
	r.instanceTypes = slices.Clone(commonInstanceTypes)
	r.addImage(Image{ID: DefaultImage, Name: "default"})
	r.addImage(Image{ID: OtherImage, Name: "other"})
	r.addImage(Image{ID: DefaultARMImage, Name: "default-arm", ARM: true})
	for minor := firstEKSMinor; minor <= lastEKSMinor; minor++ {
		flavours := []string{"-2023/x86_64/standard", "-2023/arm64/standard", "-2023/x86_64/nvidia", "-2023/arm64/nvidia", "-2023/x86_64/neuron"}
		if minor <= lastAL2Minor {
			flavours = append(flavours, "-2", "-2-arm64", "-2-gpu")
		}
		for _, flavour := range flavours {
			r.publishImage(fmt.Sprintf("/aws/service/eks/optimized-ami/1.%d/amazon-linux%s/recommended/image_id", minor, flavour))
		}
		for _, flavour := range []string{"/x86_64", "/arm64", "-nvidia/x86_64", "-nvidia/arm64"} {
			r.publishImage(fmt.Sprintf("/aws/service/bottlerocket/aws-k8s-1.%d%s/latest/image_id", minor, flavour))
		}
	}
}

func (r *Region) publishImage(parameter string) {
	hash := fnv.New64()
	must(hash.Write([]byte(parameter)))
	r.parameters[parameter] = r.addImage(Image{
		ID:      fmt.Sprintf("ami-0%016x", hash.Sum64()),
		Name:    parameter,
		Owner:   eksImageOwner,
		ARM:     strings.Contains(parameter, "arm64"),
		Created: time.Date(2025, 7, 1, 0, 0, 0, 0, time.UTC),
	})
}
