package view

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/cluster-api-berth/berth/internal/cloud/awserr"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/launchtemplate"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/objectstore"
)

// Templates returns the launch templates that have one of the names or the owner's tag.
func (v *Visit) Templates(ctx context.Context, owner string, names ...string) ([]*launchtemplate.Template, error) {
	return v.account.templates.find(ctx, v, owner, names...)
}

// TemplatesChanged has the templates read again before they are next served.
func (v *Visit) TemplatesChanged(names ...string) { v.account.templates.outdate(names...) }

// PutTemplate records a template as a write left it, with all its versions.
func (v *Visit) PutTemplate(template *launchtemplate.Template, versions []launchtemplate.Version) {
	v.account.templates.put(v, template)
	v.account.versions.put(v, template.ID, versionEpoch(template), versions)
}

// Versions returns a template's versions, oldest first. Versions never change,
// so they are read again only when the template has a new one.
func (v *Visit) Versions(ctx context.Context, template *launchtemplate.Template) ([]launchtemplate.Version, error) {
	client, id, latest := v.EC2, template.ID, template.Latest
	return v.account.versions.get(ctx, v, id, versionEpoch(template), func(ctx context.Context) ([]launchtemplate.Version, error) {
		versions, err := launchtemplate.ReadVersions(ctx, client, id)
		if err == nil && (len(versions) == 0 || versions[len(versions)-1].Number < latest) {
			return nil, fmt.Errorf("EC2 does not list version %d of launch template %s yet", latest, id)
		}
		return versions, err
	})
}

// ExternalVersions returns those of a template that no pool owns, or none if it does not exist.
func (v *Visit) ExternalVersions(ctx context.Context, id string, wanted int64) ([]launchtemplate.Version, error) {
	client, epoch := v.EC2, strconv.FormatInt(wanted, 10)
	return v.account.externalVersions.get(ctx, v, id+" "+epoch, epoch, func(ctx context.Context) ([]launchtemplate.Version, error) {
		versions, err := launchtemplate.ReadVersions(ctx, client, id)
		if launchtemplate.IsNotFound(err) || awserr.Is(err, "InvalidLaunchTemplateId.Malformed") {
			return nil, nil
		}
		return versions, err
	})
}

// VersionsChanged has a template's versions read again.
func (v *Visit) VersionsChanged(template *launchtemplate.Template) {
	v.account.versions.outdate(template.ID)
}

func versionEpoch(template *launchtemplate.Template) string {
	return strconv.FormatInt(template.Latest, 10)
}

// Objects returns when each of a folder's objects was stored.
func (v *Visit) Objects(ctx context.Context, folder objectstore.Folder) (map[string]time.Time, error) {
	client := v.S3
	return v.account.objects.get(ctx, v, folder.URL(""), "", func(ctx context.Context) (map[string]time.Time, error) {
		return folder.Stored(ctx, client)
	})
}

// ObjectsChanged has a folder listed again.
func (v *Visit) ObjectsChanged(folder objectstore.Folder) { v.account.objects.outdate(folder.URL("")) }
