package controllers

import (
	"context"
	"slices"

	"github.com/cluster-api-berth/berth/pkg/cloud/services/launchtemplate"
)

const (
	// newestKept covers instances that are being launched, and are in no list yet.
	newestKept = 3
	// pruneBatch makes one call serve several rotations of a join token.
	pruneBatch = 5
)

// split returns the numbers of the versions that can go, and the versions that stay.
func (t *poolTemplate) split(inUse []int64) (unused []int64, kept []launchtemplate.Version) {
	for i, version := range t.versions {
		if i >= len(t.versions)-newestKept || version.Number == t.Default || version.Number == t.wanted || slices.Contains(inUse, version.Number) {
			kept = append(kept, version)
		} else {
			unused = append(unused, version.Number)
		}
	}
	return unused, kept
}

// pruneVersions deletes old versions. inUse is what the view shows, and reread asks AWS.
func (p *pass) pruneVersions(ctx context.Context, wish *templateWish, template *poolTemplate, inUse []int64, reread func() ([]int64, error)) error {
	if unused, _ := template.split(inUse); len(unused) < pruneBatch {
		return nil
	}
	inUseNow, err := reread()
	if err != nil {
		return err
	}
	unused, kept := template.split(slices.Concat(inUse, inUseNow))
	stamped := slices.Clone(kept)
	for i := range stamped {
		stamped[i].Stamp, _ = template.stampOf(stamped[i].Number)
	}
	if err := p.sweepBucket(ctx, wish, template.Name, stamped); err != nil {
		return err
	}
	if err := launchtemplate.DeleteVersions(ctx, p.aws.EC2, template.ID, unused); p.wrote(ctx, "Pruned launch template "+template.Name, err) != nil {
		p.aws.VersionsChanged(template.Template)
		return err
	}
	p.aws.PutTemplate(template.Template, kept)
	return nil
}

// removeTemplates returns nil once a read shows no template of the pool.
func (p *pass) removeTemplates(ctx context.Context, wish *templateWish, confirm bool) error {
	if confirm {
		p.aws.TemplatesChanged(append(p.templateNames(wish), wish.capaName)...)
	}
	own, _, err := p.findTemplates(ctx, wish)
	if err == nil && len(own) > 0 {
		if err = p.deleteTemplates(ctx, wish, own); err == nil {
			return errAgain
		}
	}
	return err
}

func (p *pass) deleteTemplates(ctx context.Context, wish *templateWish, templates []*launchtemplate.Template) error {
	for _, template := range templates {
		if err := p.sweepBucket(ctx, wish, template.Name, nil); err != nil {
			return err
		}
		err := launchtemplate.Delete(ctx, p.aws.EC2, template.ID)
		p.aws.TemplatesChanged(template.Name)
		if p.wrote(ctx, "Deleted launch template "+template.Name, err) != nil {
			return err
		}
	}
	return nil
}
