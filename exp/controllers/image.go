package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/lookup"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/network"
)

// CAPA's defaults for an image lookup.
const (
	defaultImageFormat = "capa-ami-{{.BaseOS}}-?{{.K8sVersion}}-*"
	defaultImageOwner  = "819546954734"
	defaultImageOS     = "ubuntu-24.04"
)

const (
	intelArchitecture = "x86_64"
	armArchitecture   = "arm64"
)

var lastVersionWithAL2 = version.MajorMinor(1, 32)

// findImage returns the pool's image. Its root device is known only if the pool has a root volume.
func (p *pass) findImage(ctx context.Context, wish *templateWish) (lookup.Image, error) {
	image := lookup.Image{ID: wish.settings.AMI.ID}
	var err error
	if image.ID == "" {
		if image, err = p.lookUpImage(ctx, wish); err != nil {
			return image, err
		}
	}
	root := wish.settings.RootVolume
	if root == nil {
		return image, nil
	}
	if id := image.ID; image.RootDevice == "" {
		if image, err = p.aws.Image(ctx, id); err != nil {
			return image, err
		}
		if image.ID == "" {
			return image, blocked(v1beta2.ImageNotFoundReason, "Image %s does not exist in %s, or is not shared with this account", id, p.infra.Region)
		}
	}
	if root.Size < int64(image.RootGiB) {
		return image, blocked(v1beta2.InvalidSpecReason, "rootVolume.size is %d GiB, and image %s needs %d", root.Size, image.ID, image.RootGiB)
	}
	return image, nil
}

func (p *pass) lookUpImage(ctx context.Context, wish *templateWish) (lookup.Image, error) {
	kubernetes, err := version.ParseGeneric(p.kubernetesVersion())
	if err != nil {
		return lookup.Image{}, blocked(v1beta2.ImageNotFoundReason, "Set awsLaunchTemplate.ami.id, or the version in MachinePool %s to look an image up by", p.machinePool.Name)
	}
	hardware, err := p.hardwareOf(ctx, wish.instanceType)
	if err != nil {
		return lookup.Image{}, err
	}
	settings := wish.settings
	format := cmp.Or(settings.ImageLookupFormat, p.infra.ImageLookupFormat)
	owner := cmp.Or(settings.ImageLookupOrg, p.infra.ImageLookupOrg)
	baseOS := cmp.Or(settings.ImageLookupBaseOS, p.infra.ImageLookupBaseOS)
	if p.infra.isEKS() && format == "" && owner == "" && baseOS == "" {
		parameter := eksImageParameter(settings.AMI.EKSLookupType, kubernetes, architectureOf(hardware))
		image, err := p.aws.ImageInParameter(ctx, parameter)
		if err == nil && image.ID == "" {
			err = blocked(v1beta2.ImageNotFoundReason, "There is no SSM parameter %s in %s. Choose another ami.eksLookupType, or set ami.id", parameter, p.infra.Region)
		}
		return image, err
	}

	query := lookup.ImageQuery{Owner: cmp.Or(owner, defaultImageOwner), Architecture: architectureOf(hardware)}
	if query.Name, err = imageName(cmp.Or(format, defaultImageFormat), cmp.Or(baseOS, defaultImageOS), p.kubernetesVersion()); err != nil {
		return lookup.Image{}, blocked(v1beta2.InvalidSpecReason, "%v", err)
	}
	image, err := p.aws.NewestImage(ctx, query)
	if err == nil && image.ID == "" {
		err = blocked(v1beta2.ImageNotFoundReason, "Account %s has no %s image named %s in %s. Change the imageLookup fields, or set ami.id",
			query.Owner, query.Architecture, query.Name, p.infra.Region)
	}
	return image, err
}

func imageName(format, baseOS, kubernetesVersion string) (string, error) {
	parsed, err := template.New("imageLookupFormat").Parse(format)
	if err != nil {
		return "", err
	}
	var name strings.Builder
	err = parsed.Execute(&name, struct{ BaseOS, K8sVersion string }{baseOS, strings.TrimPrefix(kubernetesVersion, "v")})
	return name.String(), err
}

func eksImageParameter(family v1beta2.EKSLookupType, kubernetes *version.Version, architecture string) string {
	if family == "" {
		family = v1beta2.AmazonLinux2023
		if !minorOf(kubernetes).GreaterThan(lastVersionWithAL2) {
			family = v1beta2.AmazonLinux
		}
	}
	flavour := "amazon-linux-2"
	switch {
	case family == v1beta2.AmazonLinux2023:
		flavour = "amazon-linux-2023/" + architecture + "/standard"
	case family == v1beta2.AmazonLinux2023GPU:
		flavour = "amazon-linux-2023/" + architecture + "/nvidia"
	case family == v1beta2.AmazonLinuxGPU:
		flavour += "-gpu"
	case architecture == armArchitecture:
		flavour += "-arm64"
	}
	return fmt.Sprintf("/aws/service/eks/optimized-ami/%s/%s/recommended/image_id", minorOf(kubernetes), flavour)
}

// defaultAMIType is of Amazon Linux 2023, which exists for every version that EKS still runs.
func defaultAMIType(hardware network.InstanceType) string {
	architecture := intelArchitecture
	if architectureOf(hardware) == armArchitecture {
		architecture = "ARM_64"
	}
	switch {
	case hardware.NVIDIAGPUs > 0:
		return "AL2023_" + architecture + "_NVIDIA"
	case hardware.NeuronDevices > 0:
		return "AL2023_x86_64_NEURON"
	}
	return "AL2023_" + architecture + "_STANDARD"
}

// hardwareOf describes an instance type. With none named, it describes an Intel machine.
func (p *pass) hardwareOf(ctx context.Context, instanceType string) (network.InstanceType, error) {
	if instanceType == "" {
		return network.InstanceType{}, nil
	}
	types, err := p.aws.InstanceTypes(ctx, []string{instanceType})
	hardware, exists := types[instanceType]
	if err == nil && !exists {
		err = blocked(v1beta2.InvalidSpecReason, "There is no instance type %s in %s", instanceType, p.infra.Region)
	}
	return hardware, err
}

func architectureOf(hardware network.InstanceType) string {
	if slices.Contains(hardware.Architectures, armArchitecture) {
		return armArchitecture
	}
	return intelArchitecture
}

func minorOf(full *version.Version) *version.Version {
	return version.MajorMinor(full.Major(), full.Minor())
}
