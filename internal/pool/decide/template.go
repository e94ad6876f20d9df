package decide

import (
	"cmp"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/digest"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/launchtemplate"
)

// launchTemplate makes the template's latest version what the pool wants, and reports on it. If that
// is refused, a running pool keeps its configuration and still gets its join tokens. The template is
// nil if what instances are to run is not known. subnetsObstacle is what their subnets have against it.
func (d *decision) launchTemplate(subnetsObstacle *pool.Obstacle) (*template, *pool.Obstacle) {
	if d.want.UsesExternalTemplate() {
		t, obstacle := d.externalTemplate()
		if d.report(v1beta2.LaunchTemplateReadyCondition, obstacle); t != nil {
			d.plan.Report.LaunchTemplateID, d.plan.Report.LaunchTemplateVersion = t.ID, strconv.FormatInt(t.wanted, 10)
		}
		return t, obstacle
	}
	t, obstacle := d.syncTemplate(subnetsObstacle)
	if t != nil {
		if taken := d.seen.TakenTemplateName; taken != "" {
			d.affirm(v1beta2.LaunchTemplateReadyCondition, v1beta2.NameTakenReason, fmt.Sprintf(
				"Launch template %s exists and is not this pool's, so the pool has its own, %s. To run the other one, give its id in awsLaunchTemplate.id", taken, t.Name))
		}
		if !t.pending {
			d.plan.Report.LaunchTemplateID, d.plan.Report.LaunchTemplateVersion = t.ID, strconv.FormatInt(t.Latest, 10)
		}
		if pin := d.pin(t); pin != nil {
			t, obstacle = nil, cmp.Or(obstacle, pin)
		}
	}
	d.report(v1beta2.LaunchTemplateReadyCondition, obstacle)
	return t, obstacle
}

func (d *decision) syncTemplate(subnetsObstacle *pool.Obstacle) (*template, *pool.Obstacle) {
	own, name := d.seen.Template(), d.seen.FreeTemplateName
	switch {
	case d.seen.Templates.Err != nil:
		return nil, pool.AWSFailure(d.seen.Templates.Err)
	case own == nil && name == "":
		names := d.want.Owner.TemplateNames(cmp.Or(d.want.Template.Name, d.want.CAPATemplateName()))
		return nil, pool.Refuse(v1beta2.NotOwnedReason, "The launch templates %s exist and are not this pool's; set awsLaunchTemplate.name", strings.Join(setOf(names[:]), " and "))
	case own != nil && own.Newest().Number != own.Latest:
		// The template was read before its last version, so its tags may be out of date too.
		d.include(pool.FreshTemplates)
		d.recheckIn(time.Second)
		d.plan.Quiet = true
		return nil, pool.Wait(v1beta2.UpdatingReason, "EC2 does not show all of launch template %s yet", own.Name)
	case own != nil:
		name = own.Name
	}

	content, obstacle := d.content(name)
	obstacle = cmp.Or(obstacle, subnetsObstacle, pool.AWSFailure(d.seen.Objects.Err))
	if own == nil {
		// A template that was deleted from under a running pool is made again as it was, which needs no checks.
		if obstacle == nil && (len(d.seen.Groups) == 0 || pool.RolloutIn(d.seen.Groups[0].Tags).Settled != content.Stamp().Config) {
			obstacle = d.checkNewConfiguration(content.ImageID)
		}
		if obstacle != nil {
			return nil, obstacle
		}
		return d.createTemplate(name, content), nil
	}
	if running := own.Running(); obstacle == nil && own.StampOf(running).Config != content.Stamp().Config && !running.Matches(&content.Content) {
		obstacle = cmp.Or(d.keepAdopted(own, &content), d.checkNewConfiguration(content.ImageID))
	}
	if obstacle != nil {
		return d.keepRunning(own), obstacle
	}
	d.applied.KeptTemplate = ""
	return d.updateTemplate(own, content), nil
}

func (d *decision) createTemplate(name string, content pool.Content) *template {
	d.do(pool.Action{Operation: pool.CreateTemplate{Name: name, Content: content}, Summary: "Create launch template " + name, Condition: v1beta2.LaunchTemplateReadyCondition})
	created := (&pool.Template{Template: &launchtemplate.Template{Name: name}}).With(launchtemplate.Version{Number: 1, Stamp: content.Stamp()}, content.Content)
	return &template{Template: created, wanted: 1, pending: true}
}

func (d *decision) updateTemplate(own *pool.Template, content pool.Content) *template {
	tags, latest, first := maps.Clone(content.Tags), own.Newest(), len(d.plan.Actions)
	if stamp := latest.Vouch(&content.Content); stamp != (launchtemplate.Stamp{}) && own.StampOf(latest) == (launchtemplate.Stamp{}) {
		tags[pool.BaselineTag] = fmt.Sprint(latest.Number, " ", stamp)
	}
	if changes := ownership.DiffTags(own.Tags, tags, d.removableTags()); !changes.Empty() {
		d.do(pool.Action{
			Operation: pool.TagTemplate{Template: own, Changes: changes}, Summary: tagSummary("launch template "+own.Name, changes), Cause: tagCause(own.Tags, changes),
			Condition: v1beta2.LaunchTemplateReadyCondition,
		})
		own = own.Tagged(changes.AppliedTo(own.Tags))
	}
	stamp, have := content.Stamp(), own.StampOf(latest)
	if d.want.Bootstrap.Unread {
		stamp.Data = have.Data
		if latest.Content != nil && maps.Equal(latest.Content.Tags, content.Tags) {
			stamp.Rest = have.Rest
		}
	}
	if d.store(&content); have != stamp {
		own = d.addVersion(own, pool.AddTemplateVersion{Template: own, Content: content, Stamp: stamp}, len(d.plan.Actions) > first)
	}
	return &template{Template: own, wanted: own.Latest, pending: len(d.plan.Actions) > first}
}

func (d *decision) addVersion(own *pool.Template, operation pool.AddTemplateVersion, needsPrevious bool) *pool.Template {
	next := own.With(launchtemplate.Version{Number: own.Latest + 1, Stamp: operation.Stamp}, operation.Content.Content)
	cause, fields := causeBetween(own.Newest(), next.Newest())
	d.do(pool.Action{
		Operation: operation, Summary: fmt.Sprintf("Add a version to launch template %s, for %s", own.Name, fields), Cause: cause,
		Condition: v1beta2.LaunchTemplateReadyCondition, NeedsPrevious: needsPrevious,
	})
	return next
}

// keepRunning leaves the template's settings as they are. A group still gets new bootstrap data from the same Secret.
func (d *decision) keepRunning(own *pool.Template) *template {
	if !d.seen.Running() {
		return nil
	}
	running, first := own.Running(), len(d.plan.Actions)
	if d.want.Group != nil && running.Content != nil && !d.want.Bootstrap.Unread && d.seen.Objects.Err == nil {
		content, have := pool.Content{Content: *running.Content}, own.StampOf(running)
		content.Delivery = ""
		if d.addBootstrapData(&content, own.Name) == nil && cmp.Or(running.Content.BootstrapSecret, content.BootstrapSecret) == content.BootstrapSecret {
			if have == (launchtemplate.Stamp{}) {
				have = running.Vouch(&content.Content)
				have.Config = keptPrefix + strconv.FormatInt(running.Number, 10)
			}
			stamp := content.Stamp()
			stamp.Config = have.Config
			if stored := d.store(&content); stamp.Data != have.Data || content.Pointer != nil && stamp.Rest != have.Rest || running.Number != own.Latest {
				own = d.addVersion(own, pool.AddTemplateVersion{Template: own, Content: content, Stamp: stamp, CopyOf: running.Number}, stored)
			}
		}
	}
	if own.Running().Number != own.Latest {
		// The latest version is someone else's, and nothing to roll out.
		return nil
	}
	return &template{Template: own, wanted: own.Latest, kept: true, pending: len(d.plan.Actions) > first}
}

// keepAdopted holds back settings that the spec had under CAPA, and that CAPA never applied.
func (d *decision) keepAdopted(own *pool.Template, content *pool.Content) *pool.Obstacle {
	request := digest.Of([]string{digest.Of(d.want.Template), d.want.MachinePool.Version})
	if d.applied.KeptTemplate == "" && d.want.Owner.Claim(own.Tags) == ownership.Adoptable && d.seen.Running() {
		d.applied.KeptTemplate = request
	}
	if d.applied.KeptTemplate != request || d.want.Commands.Approved {
		return nil
	}
	_, fields := causeBetween(own.Running(), &launchtemplate.Version{Content: &content.Content})
	return pool.Refuse(v1beta2.TemplateDriftReason,
		"The adopted launch template differs from the pool in %s, and to apply that would replace the nodes. To go ahead, edit awsLaunchTemplate or annotate the pool with %s=true",
		fields, v1beta2.ApprovePlacementAnnotation)
}

func (d *decision) pin(t *template) *pool.Obstacle {
	switch pin := ptr.Deref(d.want.Template.VersionNumber, 0); {
	case pin <= 0:
	case d.want.Owner.FromCAPA:
		// CAPA ignores the field, so to honour it now would replace the nodes.
		d.affirm(v1beta2.LaunchTemplateReadyCondition, v1beta2.ReadyReason,
			"awsLaunchTemplate.versionNumber is not applied to a pool that came from CAPA, which follows the latest version as it did there")
	case t.Version(pin) == nil:
		return pool.Refuse(v1beta2.InvalidSpecReason, "Launch template %s has no version %d; correct or remove awsLaunchTemplate.versionNumber", t.Name, pin)
	default:
		if t.wanted, t.pinned = pin, true; pin != t.Latest {
			d.affirm(v1beta2.LaunchTemplateReadyCondition, v1beta2.ReadyReason,
				fmt.Sprintf("awsLaunchTemplate.versionNumber holds the pool on version %d. Later changes, new join tokens included, do not reach it", pin))
		}
	}
	return nil
}
