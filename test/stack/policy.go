package stack

import (
	"context"
	"path/filepath"

	"github.com/cluster-api-berth/berth/test/awsfake"
)

// EnforcePolicy binds an access key to what bin/berth prints for `berth iam-policy` with some arguments.
func EnforcePolicy(ctx context.Context, cloud *awsfake.Cloud, accessKey string, args ...string) error {
	root, err := ModuleDir(berthModule)
	if err != nil {
		return err
	}
	policy, err := Run(ctx, nil, filepath.Join(root, "bin/berth"), append([]string{"iam-policy"}, args...)...)
	if err != nil {
		return err
	}
	return cloud.Enforce(accessKey, []byte(policy))
}
