package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/middleware"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/lookup"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/network"
	"github.com/cluster-api-berth/berth/pkg/placement"
	"github.com/cluster-api-berth/berth/test/awsfake"
	"github.com/cluster-api-berth/berth/test/contract"
)

// connect takes only credentials from the user's settings, so that no endpoint in them can override the named one.
func connect(ctx context.Context, o options, observe func(*middleware.Stack) error) (contract.Target, error) {
	target := contract.Target{Run: o.run, Image: o.image, EKSCluster: o.eksCluster, NodeRole: o.nodeRole, Bucket: o.bucket, Pause: func(ctx context.Context) {
		select {
		case <-ctx.Done():
		case <-time.After(o.pause):
		}
	}}
	user, err := config.LoadDefaultConfig(ctx, config.WithRegion(o.region))
	if err != nil {
		return target, err
	}
	target.Config = aws.Config{Region: o.region, Credentials: user.Credentials, APIOptions: []func(*middleware.Stack) error{observe}}
	if o.endpoint != realAWS {
		target.Config.BaseEndpoint = &o.endpoint
	}
	caller, err := sts.NewFromConfig(target.Config).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err == nil && aws.ToString(caller.Account) != o.account {
		err = fmt.Errorf("the credentials are those of account %s, not %s", aws.ToString(caller.Account), o.account)
	}
	return target, err
}

// readNetwork gives the instances the VPC's default security group.
func readNetwork(ctx context.Context, settings aws.Config, o options) (awsfake.Network, error) {
	var n awsfake.Network
	client, ids := ec2.NewFromConfig(settings), slices.Concat(o.private, o.public)
	found, err := network.ReadSubnets(ctx, client, ids)
	if err != nil {
		return n, err
	}
	for place, id := range ids {
		i := slices.IndexFunc(found, func(s placement.ReportedSubnet) bool { return s.ID == id })
		if i < 0 || found[i].VPCID != found[0].VPCID {
			return n, fmt.Errorf("there is no subnet %s in %s, or it is not in the VPC of the others", id, o.region)
		}
		subnet := awsfake.Subnet{ID: id, VPCID: found[i].VPCID, Zone: found[i].Zone, CIDR: found[i].CIDR.String(), Public: place >= len(o.private)}
		switch {
		case subnet.Public:
			n.Public = append(n.Public, subnet)
		case slices.ContainsFunc(n.Private, func(other awsfake.Subnet) bool { return other.Zone == subnet.Zone }):
			return n, fmt.Errorf("two of -private-subnets are in %s", subnet.Zone)
		default:
			n.Private = append(n.Private, subnet)
		}
	}
	n.VPCID = found[0].VPCID
	groups, err := lookup.SecurityGroupIDs(ctx, client, n.VPCID, []v1beta2.Filter{{Name: "group-name", Values: []string{"default"}}})
	if len(groups) == 0 {
		return n, errors.Join(err, fmt.Errorf("the default security group of %s cannot be read", n.VPCID))
	}
	n.SecurityGroups = map[string]string{"node": groups[0], "lb": groups[0]}
	return n, nil
}
