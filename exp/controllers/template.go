package controllers

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/cloud/awserr"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/launchtemplate"
)

// baselineTag holds a version's number and a stamp. It vouches for that version
// and the earlier ones without a stamp, so that adoption needs no new version.
const baselineTag = "berth.cluster.x-k8s.io/adopted"

// poolTemplate is a pool's launch template, up to date.
type poolTemplate struct {
	*launchtemplate.Template
	// versions is as AWS lists them, oldest first.
	versions []launchtemplate.Version
	// wanted is the version that instances are to run.
	wanted int64
	pinned bool
}

// stampOf returns what is known of a version, and whether it exists. A version
// that is neither Berth's nor vouched for is like no other.
func (t *poolTemplate) stampOf(number int64) (stamp launchtemplate.Stamp, exists bool) {
	at := slices.IndexFunc(t.versions, func(v launchtemplate.Version) bool { return v.Number == number })
	if at < 0 {
		return stamp, false
	}
	if stamp = t.versions[at].Stamp; stamp != (launchtemplate.Stamp{}) {
		return stamp, true
	}
	upTo, vouched, _ := strings.Cut(t.Tags[baselineTag], " ")
	if number <= versionNumber(upTo) {
		return launchtemplate.ParseStamp(vouched), true
	}
	return launchtemplate.Stamp{Config: fmt.Sprint("version-", number)}, true
}

// versionNumber returns 0 for text that is no number.
func versionNumber(text string) int64 {
	number, _ := strconv.ParseInt(text, 10, 64)
	return number
}

// ensureTemplate makes the template's latest version what the pool wants, and reports on it.
func (p *pass) ensureTemplate(ctx context.Context, wish *templateWish) (*poolTemplate, error) {
	template, err := p.syncTemplate(ctx, wish)
	if err == nil {
		p.status.LaunchTemplateID, p.status.LaunchTemplateVersion = template.ID, strconv.FormatInt(template.Latest, 10)
		err = p.chooseVersion(template, ptr.Deref(wish.settings.VersionNumber, 0))
	}
	p.report(v1beta2.LaunchTemplateReadyCondition, err)
	if err != nil {
		return nil, err
	}
	return template, nil
}

func (p *pass) chooseVersion(template *poolTemplate, pin int64) error {
	template.wanted = template.Latest
	_, exists := template.stampOf(pin)
	switch {
	case pin <= 0:
	case p.owner.FromCAPA:
		// CAPA ignores the field, so to honour it now would replace the nodes.
		p.setCondition(v1beta2.LaunchTemplateReadyCondition, metav1.ConditionTrue, v1beta2.ReadyReason,
			"awsLaunchTemplate.versionNumber is not applied to a pool that came from CAPA, which follows the latest version as it did there")
	case !exists:
		return blocked(v1beta2.InvalidSpecReason, "Launch template %s has no version %d; correct or remove awsLaunchTemplate.versionNumber", template.Name, pin)
	default:
		template.wanted, template.pinned = pin, true
		if pin != template.Latest {
			p.setCondition(v1beta2.LaunchTemplateReadyCondition, metav1.ConditionTrue, v1beta2.ReadyReason,
				fmt.Sprintf("awsLaunchTemplate.versionNumber holds the pool on version %d. Later changes, new join tokens included, do not reach it", pin))
		}
	}
	return nil
}

func (p *pass) syncTemplate(ctx context.Context, wish *templateWish) (*poolTemplate, error) {
	own, name, err := p.findTemplates(ctx, wish)
	if err != nil {
		return nil, err
	}
	if len(own) > 0 {
		name = own[0].Name
	} else if name == "" {
		return nil, blocked(v1beta2.NotOwnedReason, "The launch templates %s exist and are not this pool's; set awsLaunchTemplate.name", strings.Join(p.templateNames(wish), " and "))
	}
	content, err := p.contentFor(ctx, wish, name)
	if err != nil {
		return nil, err
	}
	if err := p.claim(ctx); err != nil {
		return nil, err
	}
	if len(own) == 0 {
		return p.createTemplate(ctx, wish, name, content)
	}
	template := &poolTemplate{Template: own[0]}
	if template.versions, err = p.aws.Versions(ctx, own[0]); err == nil {
		err = p.updateTemplate(ctx, wish, template, content)
	}
	if err == nil && wish.inUse == template.ID {
		// A creation whose answer was lost can leave a second one.
		err = p.deleteTemplates(ctx, wish, own[1:])
	}
	if err != nil {
		p.aws.TemplatesChanged(name)
	}
	return template, err
}

func (p *pass) createTemplate(ctx context.Context, wish *templateWish, name string, content *launchtemplate.Content) (*poolTemplate, error) {
	created, err := launchtemplate.Create(ctx, p.aws.EC2, name, content)
	if p.wrote(ctx, "Created launch template "+name, err) != nil {
		p.aws.TemplatesChanged(name)
		if awserr.Is(err, "InvalidLaunchTemplateName.AlreadyExistsException") {
			return nil, errAgain
		}
		return nil, err
	}
	template := &poolTemplate{Template: &created, versions: []launchtemplate.Version{{Number: 1, Stamp: content.Stamp()}}}
	p.aws.PutTemplate(template.Template, template.versions)
	return template, p.storeInBucket(ctx, wish, name)
}

func (p *pass) updateTemplate(ctx context.Context, wish *templateWish, template *poolTemplate, content *launchtemplate.Content) error {
	latest := template.versions[len(template.versions)-1]
	if latest.Number != template.Latest {
		// The template was read before its last version, so its tags may be out of date too.
		p.aws.VersionsChanged(template.Template)
		return errAgain
	}
	tags := maps.Clone(content.Tags)
	upTo, _, _ := strings.Cut(template.Tags[baselineTag], " ")
	if stamp := latest.Vouch(content); stamp != (launchtemplate.Stamp{}) && latest.Number > versionNumber(upTo) {
		tags[baselineTag] = fmt.Sprint(latest.Number, " ", stamp)
	}
	if changes := ownership.DiffTags(template.Tags, tags, p.managedTags()); !changes.Empty() {
		err := launchtemplate.ChangeTags(ctx, p.aws.EC2, template.ID, changes.Set, changes.Remove)
		if p.wrote(ctx, "Tagged launch template "+template.Name, err) != nil {
			return err
		}
		template.Template = new(*template.Template)
		template.Tags = changes.AppliedTo(template.Tags)
		p.aws.PutTemplate(template.Template, template.versions)
	}
	if err := p.storeInBucket(ctx, wish, template.Name); err != nil {
		return err
	}
	if stamp, _ := template.stampOf(latest.Number); stamp == content.Stamp() {
		return nil
	}

	added, err := launchtemplate.AddVersion(ctx, p.aws.EC2, template.ID, content)
	if p.wrote(ctx, "Added a version to launch template "+template.Name, err) != nil {
		return err
	}
	template.Template = new(*template.Template)
	template.Latest, template.versions = added.Number, append(slices.Clone(template.versions), added)
	p.aws.PutTemplate(template.Template, template.versions)
	if added.Number != latest.Number+1 {
		p.aws.VersionsChanged(template.Template)
	}
	return nil
}

func (p *pass) templateNames(wish *templateWish) []string {
	names := p.owner.TemplateNames(cmp.Or(wish.settings.Name, wish.capaName))
	return slices.Compact(names[:])
}

// findTemplates returns the pool's templates, the one in use first, and the first of its names that is free.
func (p *pass) findTemplates(ctx context.Context, wish *templateWish) (own []*launchtemplate.Template, free string, err error) {
	names := p.templateNames(wish)
	found, err := p.aws.Templates(ctx, p.owner.ID(), append(slices.Clone(names), wish.capaName)...)
	if err != nil {
		return nil, "", err
	}
	for _, template := range found {
		names = without(names, []string{template.Name})
		if wish.mayAdopt || p.owner.Claim(template.Tags) == ownership.Owned {
			if ours, err := p.mayUseTemplate(ctx, template, wish.capaName); err != nil {
				return nil, "", err
			} else if ours {
				own = append(own, template)
			}
		}
	}
	if at := slices.IndexFunc(own, func(t *launchtemplate.Template) bool { return t.ID == wish.inUse }); at > 0 {
		own[0], own[at] = own[at], own[0]
	}
	return own, cmp.Or(names...), nil
}

func (p *pass) mayUseTemplate(ctx context.Context, template *launchtemplate.Template, capaName string) (bool, error) {
	if claim := p.owner.Claim(template.Tags); claim != ownership.Adoptable || template.Name != capaName {
		return claim == ownership.Owned, nil
	}
	return p.isNoNamesakes(ctx, template)
}

func (p *pass) isNoNamesakes(ctx context.Context, template *launchtemplate.Template) (bool, error) {
	versions, err := p.aws.Versions(ctx, template)
	if err != nil {
		p.aws.TemplatesChanged(template.Name)
		return false, err
	}
	return !p.owner.BelongsToNamesake(template.Tags, versions[len(versions)-1].BootstrapSecret), nil
}
