package decide

import (
	"cmp"
	"strings"
	"time"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/digest"
	"github.com/cluster-api-berth/berth/internal/pool"
)

// image returns the id of the image that the pool is to launch now.
func (d *decision) image() (string, *pool.Obstacle) {
	settings, applied, running := d.want.Template, &d.applied.Image, d.want.RunningImage(&d.seen.Resources)
	architecture := d.seen.Architecture(d.want.InstanceType())
	next := pool.AppliedImage{ID: settings.AMI.ID, Held: d.want.Spec.ImageUpdates == v1beta2.ImageUpdatesHold, Request: digest.Of([]string{
		settings.AMI.ID, string(settings.AMI.EKSLookupType), settings.ImageLookupFormat, settings.ImageLookupOrg, settings.ImageLookupBaseOS,
		d.want.MachinePool.Version, architecture,
	})}
	var obstacle *pool.Obstacle
	if next.ID == "" {
		next.ID, obstacle = d.foundImage(architecture)
	}
	switch {
	case obstacle == nil && (running == "" || running == next.ID):
		if *applied = next; running != "" {
			if gone := d.checkImageExists(running); gone != nil {
				d.keepForMissingFact(heldImage, gone)
			}
		}
		return next.ID, nil
	case running == "" || settings.AMI.ID != "" || applied.Request != "" && applied.Request != next.Request || applied.Held && !next.Held:
		return next.ID, obstacle
	}

	*applied = pool.AppliedImage{Request: next.Request, ID: running, Held: next.Held}
	// A deprecated image drops out of lookups, which then give an older one.
	if old := d.seen.Images[running].Value; old.Deprecated && d.seen.FoundImage.Err == nil && old.Created >= d.seen.Images[next.ID].Value.Created {
		return running, nil
	}
	if obstacle == nil {
		obstacle = cmp.Or(d.checkImageExists(next.ID), pool.AWSFailure(d.seen.Images[running].Err))
	}
	switch {
	case obstacle != nil:
		d.keepForMissingFact(heldImage, obstacle)
	case next.Held:
		d.hold(heldImage, v1beta2.ImageAvailableReason, time.Time{}, "Image %s is available, and imageUpdates keeps the pool on %s. Set it to Follow to take the new one", next.ID, running)
	case d.admitUnasked(heldImage, running, next.ID, d.rollsOut()):
		return next.ID, nil
	}
	return running, nil
}

func (d *decision) foundImage(architecture string) (string, *pool.Obstacle) {
	source, obstacle := d.want.ImageLookup(architecture)
	found, region := d.seen.FoundImage, d.want.Cluster.Spec.Region
	switch {
	case obstacle != nil || found.Err != nil || found.Value.ID != "":
		return found.Value.ID, cmp.Or(obstacle, pool.AWSFailure(found.Err))
	case source.Parameter != "":
		return "", pool.Refuse(v1beta2.ImageNotFoundReason, "There is no SSM parameter %s in %s. Choose another ami.eksLookupType, or set ami.id", source.Parameter, region)
	}
	return "", pool.Refuse(v1beta2.ImageNotFoundReason, "Account %s has no %s image named %s in %s. Change the imageLookup fields, or set ami.id",
		source.Query.Owner, architecture, source.Query.Name, region)
}

// rootDevice returns the device that rootVolume sizes. The image is empty where EKS supplies it.
func (d *decision) rootDevice(imageID string) (string, *pool.Obstacle) {
	root, image := d.want.Template.RootVolume, d.seen.Images[imageID]
	switch {
	case imageID == "" && strings.HasPrefix(string(d.want.Nodegroup.AMIType), "WINDOWS"):
		return "/dev/sda1", nil
	case imageID == "":
		return "/dev/xvda", nil
	case root == nil:
		return image.Value.RootDevice, nil
	case pool.IsImageAlias(imageID):
		return "", pool.Refuse(v1beta2.InvalidSpecReason, "rootVolume needs the image's root device, which %s does not tell. Give the image's own id", imageID)
	case image.Unavailable:
		return "", pool.Refuse(v1beta2.AWSErrorReason, "rootVolume needs the permission ec2:DescribeImages, to find the root device of image %s", imageID)
	case root.Size < int64(image.Value.RootGiB):
		return "", pool.Refuse(v1beta2.InvalidSpecReason, "rootVolume.size is %d GiB, and image %s needs %d", root.Size, imageID, image.Value.RootGiB)
	}
	return image.Value.RootDevice, d.checkImageExists(imageID)
}

// rollsOut says that a new configuration would replace nodes.
func (d *decision) rollsOut() bool {
	return !d.refreshDisabled() && (len(d.want.Spec.ProviderIDList) > 0 || len(d.plan.Report.ProviderIDList) > 0 || d.want.Nodegroup != nil && len(d.seen.AllGroups()) == 0)
}
