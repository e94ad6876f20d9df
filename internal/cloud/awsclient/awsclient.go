// Package awsclient makes the SDK's clients for one identity in one region.
package awsclient

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/arczonalshift"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	ststypes "github.com/aws/aws-sdk-go-v2/service/sts/types"
)

// Identity is a way to get credentials: the manager's own or a key, and then
// each role in turn.
type Identity struct {
	// Name is for messages and metrics.
	Name  string
	Key   *AccessKey
	Roles []Role
}

// AccessKey is a static credential.
type AccessKey struct{ ID, Secret, SessionToken string }

// Role is a role to assume.
type Role struct {
	ARN, ExternalID, SessionName, InlinePolicy string
	PolicyARNs                                 []string
	Duration                                   time.Duration
}

//go:generate go run ../../../hack/narrowclients -repository ../../.. -output zz_generated.narrow.go

// Clients share one cache of credentials. They are narrowed to what Berth calls: once an SDK
// client is put in an interface, the linker keeps all its operations, which cost the manager
// a third more memory.
type Clients struct {
	EC2         *EC2
	AutoScaling *AutoScaling
	EKS         *EKS
	SSM         *SSM
	ARC         *ARCZonalShift
	STS         *sts.Client
	IAM         *IAM
	S3          *S3
	Presigner   *s3.PresignClient
	Credentials aws.CredentialsProvider
}

// New makes no call. Roles are assumed when credentials are first needed.
func New(base aws.Config, identity Identity, region string) *Clients {
	config := base.Copy()
	config.Region = region
	config.APIOptions = append(slices.Clone(config.APIOptions), countCalls)
	if key := identity.Key; key != nil {
		config.Credentials = credentials.NewStaticCredentialsProvider(key.ID, key.Secret, key.SessionToken)
	}
	for _, role := range identity.Roles {
		config.Credentials = aws.NewCredentialsCache(
			stscreds.NewAssumeRoleProvider(sts.NewFromConfig(config), role.ARN, role.apply),
			RenewEarly,
		)
	}
	// An endpoint of the user's own has no host name for each bucket.
	objects := s3.NewFromConfig(config, func(options *s3.Options) { options.UsePathStyle = options.BaseEndpoint != nil })
	return &Clients{
		EC2:         narrowEC2(ec2.NewFromConfig(config)),
		AutoScaling: narrowAutoScaling(autoscaling.NewFromConfig(config)),
		EKS:         narrowEKS(eks.NewFromConfig(config)),
		SSM:         narrowSSM(ssm.NewFromConfig(config)),
		ARC:         narrowARCZonalShift(arczonalshift.NewFromConfig(config)),
		STS:         sts.NewFromConfig(config),
		IAM:         narrowIAM(iam.NewFromConfig(config)),
		S3:          narrowS3(objects),
		Presigner:   s3.NewPresignClient(objects),
		Credentials: config.Credentials,
	}
}

// SharingConnections returns a configuration whose clients share one pool of so many idle connections.
// The SDK would give each client its own, which stay open for 90 seconds after its account has gone.
func SharingConnections(config aws.Config, idle int) aws.Config {
	if config.HTTPClient == nil {
		config.HTTPClient = awshttp.NewBuildableClient()
	}
	if buildable, ofSDK := config.HTTPClient.(*awshttp.BuildableClient); ofSDK {
		config.HTTPClient = buildable.WithTransportOptions(func(t *http.Transport) { t.MaxIdleConns, t.MaxIdleConnsPerHost = idle, idle }).Freeze()
	}
	return config
}

// RenewEarly leaves a node time to fetch a URL that the outgoing credentials signed.
func RenewEarly(options *aws.CredentialsCacheOptions) { options.ExpiryWindow = 5 * time.Minute }

func (r Role) apply(options *stscreds.AssumeRoleOptions) {
	options.RoleSessionName = cmp.Or(r.SessionName, "berth")
	options.Duration = r.Duration
	if r.ExternalID != "" {
		options.ExternalID = &r.ExternalID
	}
	if r.InlinePolicy != "" {
		options.Policy = &r.InlinePolicy
	}
	for _, policy := range r.PolicyARNs {
		options.PolicyARNs = append(options.PolicyARNs, ststypes.PolicyDescriptorType{Arn: &policy})
	}
}
