package controllers

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/digest"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/launchtemplate"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/objectstore"
)

// ignitionPointer is an Ignition configuration that only fetches the real one.
type ignitionPointer struct {
	Version string `json:"version"`
	Config  struct {
		// Version 2 appends, and version 3 merges.
		Append []ignitionSource `json:"append,omitempty"`
		Merge  []ignitionSource `json:"merge,omitempty"`
	} `json:"config"`
	Proxy    *v1beta2.IgnitionProxy `json:"proxy,omitempty"`
	Security struct {
		TLS struct {
			CertificateAuthorities []ignitionSource `json:"certificateAuthorities,omitempty"`
		} `json:"tls"`
	} `json:"security,omitzero"`
}

type ignitionSource struct {
	Source string `json:"source"`
}

func (w *templateWish) usesBucket() bool {
	return w.bootstrap.isIgnition && w.ignition != nil && w.ignition.StorageType != v1beta2.IgnitionInUserData
}

// pointToBucket makes the content's user data a pointer to the bootstrap data in the cluster's bucket.
func (p *pass) pointToBucket(ctx context.Context, wish *templateWish, template string, content *launchtemplate.Content) error {
	bucket, version := p.infra.S3Bucket, cmp.Or(wish.ignition.Version, "2.3")
	if bucket == nil {
		return blocked(v1beta2.InvalidSpecReason, "ignition.storageType is ClusterObjectStore, and %s %s has no s3Bucket. Give it one, or choose UnencryptedUserData",
			p.infra.kind, p.infra.name)
	}
	if wish.ignition.Proxy != nil && version < "3.1" {
		return blocked(v1beta2.InvalidSpecReason, "ignition.proxy needs ignition.version 3.1 or later")
	}
	folder := objectstore.Folder{Bucket: bucket.Name, Template: template}
	url := folder.URL(wish.bootstrap.hash)
	delivery := struct {
		URL      string           `json:"url"`
		Ignition v1beta2.Ignition `json:"ignition"`
		Period   int64            `json:"period,omitempty"`
	}{URL: url, Ignition: *wish.ignition}
	if validity := bucket.PresignedURLDuration; validity != nil && validity.Duration > 0 {
		// A new version carries a new URL when half of the old one's time is up.
		period := max(validity.Duration/2, time.Second)
		start := p.clock.Now().Truncate(period)
		delivery.Period = start.Unix()
		p.returnIn(period - p.clock.Since(start))
		var err error
		if url, err = folder.PresignedURL(ctx, p.aws.Presigner, wish.bootstrap.hash, validity.Duration); err != nil {
			return err
		}
	}

	pointer := ignitionPointer{Version: string(version) + ".0", Proxy: wish.ignition.Proxy}
	if strings.HasPrefix(pointer.Version, "2.") {
		pointer.Config.Append = []ignitionSource{{url}}
	} else {
		pointer.Config.Merge = []ignitionSource{{url}}
	}
	if tls := wish.ignition.TLS; tls != nil {
		for _, authority := range tls.CertificateAuthorities {
			pointer.Security.TLS.CertificateAuthorities = append(pointer.Security.TLS.CertificateAuthorities, ignitionSource{authority})
		}
	}
	var err error
	content.Delivery = digest.Of(delivery)
	content.UserData, err = json.Marshal(map[string]ignitionPointer{"ignition": pointer})
	return err
}

// storeInBucket is only for a template that is the pool's, since the folder is named after it.
func (p *pass) storeInBucket(ctx context.Context, wish *templateWish, template string) error {
	if !wish.usesBucket() {
		return nil
	}
	folder := objectstore.Folder{Bucket: p.infra.S3Bucket.Name, Template: template}
	stored, err := p.aws.Objects(ctx, folder)
	if err != nil || slices.Contains(stored, wish.bootstrap.hash) {
		return err
	}
	defer p.aws.ObjectsChanged(folder)
	return p.wrote(ctx, "Stored bootstrap data", folder.Put(ctx, p.aws.S3, wish.bootstrap.hash, wish.bootstrap.data))
}

// sweepBucket deletes the template's objects that none of the kept versions points to.
func (p *pass) sweepBucket(ctx context.Context, wish *templateWish, template string, kept []launchtemplate.Version) error {
	if p.infra.S3Bucket == nil || wish.ignition == nil {
		return nil
	}
	folder := objectstore.Folder{Bucket: p.infra.S3Bucket.Name, Template: template}
	defer p.aws.ObjectsChanged(folder)
	stored, err := folder.List(ctx, p.aws.S3)
	if err == nil {
		err = folder.Delete(ctx, p.aws.S3, slices.DeleteFunc(stored, func(hash string) bool {
			return slices.ContainsFunc(kept, func(v launchtemplate.Version) bool {
				return v.Stamp.Data != "" && strings.HasPrefix(hash, v.Stamp.Data)
			})
		}))
	}
	if p.infra.S3Bucket.BestEffortDeleteObjects {
		return nil
	}
	return err
}
