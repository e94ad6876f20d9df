// Package moto runs the moto server, an imitation of AWS that owes nothing to this project.
package moto

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/cluster-api-berth/berth/test/awsfake"
	"github.com/cluster-api-berth/berth/test/stack"
)

// Server is a moto server on loopback.
type Server struct {
	*stack.Process
	URL    string
	Config aws.Config
}

// Start starts moto, with its log in logDir.
func Start(ctx context.Context, logDir string) (*Server, error) {
	dir, err := stack.Install("moto")
	if err != nil {
		return nil, err
	}
	port, err := stack.FreePort(ctx)
	if err != nil {
		return nil, err
	}
	s := &Server{URL: "http://127.0.0.1:" + port}
	s.Config = aws.Config{
		Region: awsfake.DefaultRegion, BaseEndpoint: &s.URL,
		Credentials: credentials.NewStaticCredentialsProvider(awsfake.DefaultAccessKey, awsfake.SecretKey, ""),
	}
	s.Process, err = stack.StartProcess(filepath.Join(logDir, "moto.log"), []string{"MOTO_IAM_LOAD_MANAGED_POLICIES=true"}, filepath.Join(dir, "moto_server"), "--host", "127.0.0.1", "--port", port)
	if err != nil {
		return nil, err
	}
	return s, s.WaitFor(ctx, func() error {
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", "127.0.0.1:"+port)
		if err != nil {
			return err
		}
		return connection.Close()
	})
}

// inventedTarget is what moto says of every lifecycle hook, whatever it was given.
var inventedTarget = regexp.MustCompile(`<(NotificationTargetARN|RoleARN)>[^<]*(:my-queue|/my-auto-scaling-role)</\w+>`)

// Proxy forwards to moto. It drops spaces from lists of subnets: AWS allows them and CAPA sends them, but moto fails.
// It also drops the invented target of a hook, which a controller would try to remove for ever.
func (s *Server) Proxy() http.Handler {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: strings.TrimPrefix(s.URL, "http://")})
	proxy.ModifyResponse = func(reply *http.Response) error {
		defer reply.Body.Close()
		body, err := io.ReadAll(reply.Body)
		reply.Body = io.NopCloser(bytes.NewReader(inventedTarget.ReplaceAll(body, nil)))
		reply.Header.Del("Content-Length")
		return err
	}
	spaces := strings.NewReplacer("%2C+subnet-", "%2Csubnet-", "%2C%20subnet-", "%2Csubnet-")
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, err := io.ReadAll(req.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		text := spaces.Replace(string(body))
		req.Body, req.ContentLength = io.NopCloser(strings.NewReader(text)), int64(len(text))
		proxy.ServeHTTP(w, req)
	})
}

// Image returns the id of one of moto's x86 AMIs.
func (s *Server) Image(ctx context.Context) (string, error) {
	out, err := ec2.NewFromConfig(s.Config).DescribeImages(ctx, &ec2.DescribeImagesInput{
		Owners: []string{"amazon"}, Filters: []ec2types.Filter{{Name: new("architecture"), Values: []string{"x86_64"}}},
	})
	if err != nil {
		return "", err
	}
	return *out.Images[0].ImageId, nil
}

// AddNetwork builds through the API what awsfake's AddNetwork seeds. The private subnets use the main route table.
func (s *Server) AddNetwork(ctx context.Context, name string) (awsfake.Network, error) {
	client := ec2.NewFromConfig(s.Config)
	vpc, err := client.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/16")})
	if err != nil {
		return awsfake.Network{}, err
	}
	n := awsfake.Network{VPCID: *vpc.Vpc.VpcId, SecurityGroups: map[string]string{}}
	publicRoutes, err := addInternetRoutes(ctx, client, n.VPCID)
	if err != nil {
		return n, err
	}
	for i, letter := range []string{"a", "b", "c"} {
		private := awsfake.Subnet{VPCID: n.VPCID, Zone: awsfake.DefaultRegion + letter, CIDR: fmt.Sprintf("10.0.%d.0/20", 32*i)}
		public := awsfake.Subnet{VPCID: n.VPCID, Zone: private.Zone, CIDR: fmt.Sprintf("10.0.%d.0/20", 32*i+16), Public: true}
		if err := addSubnet(ctx, client, &private, name+"-private-"+letter); err != nil {
			return n, err
		}
		if err := addSubnet(ctx, client, &public, name+"-public-"+letter); err != nil {
			return n, err
		}
		if _, err := client.AssociateRouteTable(ctx, &ec2.AssociateRouteTableInput{RouteTableId: publicRoutes, SubnetId: &public.ID}); err != nil {
			return n, err
		}
		n.Private, n.Public = append(n.Private, private), append(n.Public, public)
	}
	for _, role := range []string{"node", "lb", "node-eks-additional", "cluster", "bastion"} {
		group, err := client.CreateSecurityGroup(ctx, &ec2.CreateSecurityGroupInput{VpcId: &n.VPCID, GroupName: new(name + "-" + role), Description: &role})
		if err != nil {
			return n, err
		}
		n.SecurityGroups[role] = *group.GroupId
	}
	return n, nil
}

func addInternetRoutes(ctx context.Context, client *ec2.Client, vpcID string) (routeTableID *string, err error) {
	gateway, err := client.CreateInternetGateway(ctx, &ec2.CreateInternetGatewayInput{})
	if err != nil {
		return nil, err
	}
	table, err := client.CreateRouteTable(ctx, &ec2.CreateRouteTableInput{VpcId: &vpcID})
	if err != nil {
		return nil, err
	}
	_, err = client.CreateRoute(ctx, &ec2.CreateRouteInput{
		RouteTableId: table.RouteTable.RouteTableId, DestinationCidrBlock: new("0.0.0.0/0"), GatewayId: gateway.InternetGateway.InternetGatewayId,
	})
	return table.RouteTable.RouteTableId, err
}

func addSubnet(ctx context.Context, client *ec2.Client, subnet *awsfake.Subnet, name string) error {
	out, err := client.CreateSubnet(ctx, &ec2.CreateSubnetInput{
		VpcId: &subnet.VPCID, AvailabilityZone: &subnet.Zone, CidrBlock: &subnet.CIDR,
		TagSpecifications: []ec2types.TagSpecification{{ResourceType: ec2types.ResourceTypeSubnet, Tags: []ec2types.Tag{{Key: new("Name"), Value: &name}}}},
	})
	if err != nil {
		return err
	}
	subnet.ID, subnet.Tags = *out.Subnet.SubnetId, map[string]string{"Name": name}
	_, err = client.ModifySubnetAttribute(ctx, &ec2.ModifySubnetAttributeInput{SubnetId: &subnet.ID, MapPublicIpOnLaunch: &ec2types.AttributeBooleanValue{Value: &subnet.Public}})
	return err
}

// AddEKSCluster creates an EKS cluster and the default node role, and returns the role's ARN.
func (s *Server) AddEKSCluster(ctx context.Context, name string, network awsfake.Network) (string, error) {
	role, err := iam.NewFromConfig(s.Config).CreateRole(ctx, &iam.CreateRoleInput{RoleName: new(stack.DefaultNodeRole), AssumeRolePolicyDocument: new("{}")})
	if err != nil {
		return "", err
	}
	_, err = eks.NewFromConfig(s.Config).CreateCluster(ctx, &eks.CreateClusterInput{
		Name: &name, Version: new(stack.EKSVersion), RoleArn: role.Role.Arn,
		ResourcesVpcConfig: &ekstypes.VpcConfigRequest{SubnetIds: awsfake.SubnetIDs(network.Private...)},
	})
	return *role.Role.Arn, err
}

// Instances lists the instances of all Auto Scaling groups, with what a stack.Kubelet needs.
func (s *Server) Instances(ctx context.Context) ([]*awsfake.Instance, error) {
	var instances []*awsfake.Instance
	pages := autoscaling.NewDescribeAutoScalingGroupsPaginator(autoscaling.NewFromConfig(s.Config), &autoscaling.DescribeAutoScalingGroupsInput{})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, group := range page.AutoScalingGroups {
			for _, i := range group.Instances {
				instances = append(instances, &awsfake.Instance{
					ID: *i.InstanceId, Group: *group.AutoScalingGroupName, Zone: *i.AvailabilityZone, Type: aws.ToString(i.InstanceType), State: i.LifecycleState,
				})
			}
		}
	}
	return instances, nil
}
