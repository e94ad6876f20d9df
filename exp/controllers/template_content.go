package controllers

import (
	"cmp"
	"context"
	"slices"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/capa"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/launchtemplate"
)

// templateWish is what a pool of either kind wants of its launch template.
type templateWish struct {
	settings *v1beta2.AWSLaunchTemplate
	// capaName is the name that CAPA gives the template, and the default.
	capaName string
	// inUse is the id of the template that the group or nodegroup runs on.
	inUse string
	// mayAdopt is false while a group or nodegroup of the pool's name is another's.
	mayAdopt bool

	bootstrap bootstrapData
	ignition  *v1beta2.Ignition
	// instanceType decides the architecture of an image that is looked up.
	instanceType string
	// eksRootDevice is set where EKS supplies the image.
	eksRootDevice string
	// vpcID is the VPC that placement found, for a cluster that names none.
	vpcID string
}

// contentFor resolves the wish for a template called name.
func (p *pass) contentFor(ctx context.Context, wish *templateWish, name string) (*launchtemplate.Content, error) {
	content := &launchtemplate.Content{
		Settings: *wish.settings, RootDevice: wish.eksRootDevice, Tags: p.owner.Tags(name, p.additionalTags()),
		UserData: wish.bootstrap.data, BootstrapSecret: wish.bootstrap.secret, BootstrapHash: wish.bootstrap.hash,
	}
	if wish.usesBucket() {
		if err := p.pointToBucket(ctx, wish, name, content); err != nil {
			return nil, err
		}
	}
	if size := len(content.UserData); size > launchtemplate.MaxUserData {
		return nil, blocked(v1beta2.BootstrapDataTooLargeReason,
			"The user data from Secret %s has %d bytes, and EC2 takes %d. Shorten or compress it, or use Ignition with the cluster's S3 bucket",
			wish.bootstrap.secret, size, launchtemplate.MaxUserData)
	}
	if wish.eksRootDevice == "" {
		image, err := p.findImage(ctx, wish)
		if err != nil {
			return nil, err
		}
		content.ImageID, content.RootDevice = image.ID, image.RootDevice
	}
	var err error
	content.SecurityGroupIDs, err = p.securityGroupIDs(ctx, wish)
	return content, err
}

func (p *pass) securityGroupIDs(ctx context.Context, wish *templateWish) ([]string, error) {
	node, second := p.infra.securityGroup(capa.SecurityGroupNode), p.infra.securityGroup(capa.SecurityGroupLB)
	if p.infra.isEKS() {
		second = p.infra.securityGroup(capa.SecurityGroupEKSNodeAdditional)
	}
	if node == "" && second != "" {
		return nil, waiting(v1beta2.WaitingForClusterReason, "%s %s does not list its node security group yet", p.infra.kind, p.infra.name)
	}
	ids := []string{node, second}
	for i, reference := range wish.settings.AdditionalSecurityGroups {
		ids = append(ids, reference.ID)
		if len(reference.Filters) == 0 {
			continue
		}
		vpcID := cmp.Or(p.infra.Network.VPC.ID, wish.vpcID)
		if vpcID == "" {
			return nil, waiting(v1beta2.WaitingForClusterReason, "The cluster's VPC, in which to look for security groups, is not known yet")
		}
		matches, err := p.aws.SecurityGroupIDs(ctx, vpcID, reference.Filters)
		if err != nil {
			return nil, err
		}
		if len(matches) == 0 {
			return nil, blocked(v1beta2.InvalidSpecReason, "No security group of %s matches the filters of additionalSecurityGroups[%d]", vpcID, i)
		}
		ids = append(ids, matches...)
	}
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return id == "" }), nil
}
