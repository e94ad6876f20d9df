package contract

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	groups "github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
	nodegroups "github.com/cluster-api-berth/berth/pkg/cloud/services/eks"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/launchtemplate"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/noderole"
)

// Sweep deletes what carries the run's tag, and the objects in its folder, and waits until all are gone.
// A kind that it cannot clear does not keep it from the others.
func Sweep(ctx context.Context, target Target) error {
	w := newWorld(ctx, target, target.Run, nil)
	// A creation that was in flight has to show first.
	target.Pause(ctx)
	// Instances cost money, so both kinds start to go before it waits for either.
	_, _ = w.sweepGroups() // It is repeated below.
	var problems []error
	for _, sweep := range []func() ([]string, error){w.sweepNodegroups, w.sweepGroups, w.sweepTemplates, w.sweepRole, w.sweepObjects} {
		problems = append(problems, w.untilNone(sweep))
	}
	return errors.Join(problems...)
}

// untilNone repeats a step that starts to delete resources and returns their names.
func (w *world) untilNone(sweep func() (found []string, err error)) error {
	const mostErrors = 5
	for tries, failures := 0, 0; ; tries++ {
		found, err := sweep()
		if err != nil {
			failures++
		}
		switch {
		case err == nil && len(found) == 0:
			return nil
		case failures == mostErrors:
			return err
		case tries == Patience:
			return fmt.Errorf("still there: %s", strings.Join(found, ", "))
		}
		w.target.Pause(w.ctx)
	}
}

func (w *world) isOwn(tags map[string]string) bool { return tags[RunTag] == w.target.Run }

func (w *world) sweepNodegroups() (found []string, err error) {
	for pages := eks.NewListNodegroupsPaginator(w.eks, &eks.ListNodegroupsInput{ClusterName: w.cluster}); *w.cluster != "" && pages.HasMorePages(); {
		page, err := pages.NextPage(w.ctx)
		if err != nil {
			return nil, err
		}
		for _, name := range page.Nodegroups {
			n, err := nodegroups.Read(w.ctx, w.eks, *w.cluster, name)
			if err == nil && n != nil && w.isOwn(n.Tags) {
				if found = append(found, name); n.Status != nodegroups.Deleting {
					err = nodegroups.Delete(w.ctx, w.eks, n)
				}
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}

func (w *world) sweepGroups() (found []string, err error) {
	tagged, err := groups.List(w.ctx, w.autoscaling, []string{RunTag})
	for _, group := range tagged {
		if !w.isOwn(group.Tags) {
			continue
		}
		if found = append(found, group.Name); group.Status == "" {
			_, refusal := w.autoscaling.DeleteAutoScalingGroup(w.ctx, &autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: &group.Name, ForceDelete: new(true)})
			err = errors.Join(err, refusal)
		}
	}
	return found, err
}

func (w *world) sweepTemplates() (found []string, err error) {
	tagged, err := launchtemplate.List(w.ctx, w.ec2, []string{RunTag})
	for _, template := range tagged {
		if w.isOwn(template.Tags) {
			found, err = append(found, template.Name), errors.Join(err, launchtemplate.Delete(w.ctx, w.ec2, template.ID))
		}
	}
	return found, err
}

// sweepRole knows the one role's name, since IAM cannot list by tag.
func (w *world) sweepRole() ([]string, error) {
	client := iam.NewFromConfig(w.config)
	role, err := noderole.Read(w.ctx, client, w.roleName())
	if err != nil || !w.isOwn(role.Tags) {
		return nil, err
	}
	return []string{role.Name}, noderole.Delete(w.ctx, client, role.Name)
}

func (w *world) sweepObjects() (found []string, err error) {
	if w.target.Bucket == "" {
		return nil, nil
	}
	client := s3.NewFromConfig(w.config)
	page, err := client.ListObjectsV2(w.ctx, &s3.ListObjectsV2Input{Bucket: &w.target.Bucket, Prefix: new(w.folder())})
	if err != nil {
		return nil, err
	}
	for _, object := range page.Contents {
		_, refusal := client.DeleteObject(w.ctx, &s3.DeleteObjectInput{Bucket: &w.target.Bucket, Key: object.Key})
		found, err = append(found, *object.Key), errors.Join(err, refusal)
	}
	return found, err
}
