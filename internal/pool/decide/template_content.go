package decide

import (
	"cmp"
	"time"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/digest"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/objectstore"
)

// storeAgainAfter is half of the time after which CAPA's bucket expires a pool's objects.
const storeAgainAfter = 12 * time.Hour

// content resolves the pool's settings for a template called name.
func (d *decision) content(name string) (pool.Content, *pool.Obstacle) {
	var content pool.Content
	content.Settings, content.Tags = *d.want.Template, d.want.Owner.Tags(name, d.want.Tags)
	// CAPA would take the option for a change, and replace the nodes of a pool that it gets back.
	content.HideTags = !d.want.Owner.FromCAPA && !d.want.HandedOver
	var imageObstacle, groupsObstacle *pool.Obstacle
	if d.want.NamesImage(&d.seen.Resources) {
		content.ImageID, imageObstacle = d.image()
	} else {
		imageObstacle = checkMIME(d.want)
	}
	if imageObstacle == nil {
		content.RootDevice, imageObstacle = d.rootDevice(content.ImageID)
	}
	content.SecurityGroupIDs, groupsObstacle = d.securityGroups()
	obstacle := d.firstOf(d.addBootstrapData(&content, name), checkTags(d.want), imageObstacle, groupsObstacle)
	return content, obstacle
}

// addBootstrapData puts the data into the content, or a pointer to it in the cluster's bucket.
func (d *decision) addBootstrapData(content *pool.Content, name string) *pool.Obstacle {
	bootstrap, cluster := &d.want.Bootstrap, &d.want.Cluster
	if obstacle := cmp.Or(bootstrap.Missing, checkUserData(d.want)); obstacle != nil {
		return obstacle
	}
	content.BootstrapSecret, content.BootstrapHash, content.Script = bootstrap.Secret, bootstrap.Hash, bootstrap.Script
	if template := d.seen.Template(); bootstrap.Unread && bootstrap.Secret == "" && template != nil && template.Running().Content != nil {
		content.BootstrapSecret = template.Running().Content.BootstrapSecret
	}
	if !d.want.UsesBucket() {
		content.UserData = bootstrap.Data
		return nil
	}
	bucket, ignition := cluster.Spec.S3Bucket, d.want.Group.Ignition
	if bucket == nil {
		return pool.Refuse(v1beta2.InvalidSpecReason, "ignition.storageType is ClusterObjectStore, and %s %s has no s3Bucket. Give it one, or choose UnencryptedUserData",
			cluster.Kind, cluster.Name)
	}
	if ignition.Proxy != nil && ignition.Version < "3.1" {
		return pool.Refuse(v1beta2.InvalidSpecReason, "ignition.proxy needs ignition.version 3.1 or later")
	}
	content.Pointer = &pool.Pointer{Folder: objectstore.Folder{Bucket: bucket.Name, Template: name}, Ignition: *ignition}
	delivery := struct {
		URL      string           `json:"url"`
		Ignition v1beta2.Ignition `json:"ignition"`
		Period   int64            `json:"period,omitempty"`
		Signer   int64            `json:"signer,omitempty"`
	}{URL: content.Pointer.Folder.URL(bootstrap.Hash), Ignition: *ignition}
	if validity := bucket.PresignedURLDuration; validity != nil && validity.Duration > 0 {
		// A new version carries a new URL when half of the old one's time is up, or its credentials are replaced.
		period := max(validity.Duration/2, time.Second)
		start := d.now.Truncate(period)
		content.Pointer.Validity, delivery.Period = validity.Duration, start.Unix()
		d.recheckIn(period - d.now.Sub(start))
		if renew := d.seen.CredentialsRenew.Value; !renew.IsZero() {
			delivery.Signer = renew.Unix()
			d.recheckIn(max(renew.Sub(d.now), 0) + time.Second)
		}
	}
	content.Delivery = digest.Of(delivery)
	return pool.AWSFailure(d.seen.CredentialsRenew.Err)
}

// store puts the bootstrap data where the content points, and says whether that takes an action.
// It is only for a template that is the pool's, since the folder is named after it.
func (d *decision) store(content *pool.Content) bool {
	if content.Pointer == nil || d.want.Bootstrap.Unread {
		return false
	}
	stored, exists := d.seen.Objects.Value[content.BootstrapHash]
	if age := d.now.Sub(stored); exists && (stored.IsZero() || age < storeAgainAfter) {
		if !stored.IsZero() {
			d.recheckIn(storeAgainAfter - age)
		}
		return false
	}
	d.do(pool.Action{
		Operation: pool.StoreBootstrapData{Folder: content.Pointer.Folder, Hash: content.BootstrapHash, Data: d.want.Bootstrap.Data},
		Summary:   "Store bootstrap data in bucket " + content.Pointer.Folder.Bucket, Condition: v1beta2.LaunchTemplateReadyCondition, Routine: true,
	})
	return true
}

// bucket returns where the pool's templates may have bootstrap data, or nil.
func (d *decision) bucket() *pool.Bucket {
	if bucket := d.want.Cluster.Spec.S3Bucket; bucket != nil && d.want.Group != nil && d.want.Group.Ignition != nil {
		return &pool.Bucket{Name: bucket.Name, BestEffort: bucket.BestEffortDeleteObjects}
	}
	return nil
}
