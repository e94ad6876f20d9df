package controllers

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/capa"
	"github.com/cluster-api-berth/berth/internal/cloud/awsclient"
)

// connect enters the view of the cluster's identity and region.
func (p *pass) connect(ctx context.Context) error {
	identity, err := p.readIdentity(ctx)
	if err != nil {
		return err
	}
	if p.aws = p.view.Visit(p.id, identity, p.infra.Region); p.aws == nil {
		return errBusy
	}
	return nil
}

// readIdentity follows identityRef to its source, and checks every link on every pass.
func (p *pass) readIdentity(ctx context.Context) (awsclient.Identity, error) {
	identity := awsclient.Identity{Name: "manager"}
	var followed []capa.IdentityReference
	for link := p.infra.IdentityRef; link != nil; {
		if slices.Contains(followed, *link) {
			return identity, blocked(v1beta2.IdentityUnusableReason, "The sourceIdentityRef of %s %s leads back to it", link.Kind, link.Name)
		}
		if followed = append(followed, *link); len(followed) == 1 {
			identity.Name = link.Kind + "/" + link.Name
		}
		spec, err := p.readLink(ctx, *link)
		if err != nil {
			return identity, err
		}
		switch link.Kind {
		case capa.StaticIdentityKind:
			identity.Key, err = p.readAccessKey(ctx, spec.SecretRef)
			return identity, err
		case capa.RoleIdentityKind:
			identity.Roles = slices.Insert(identity.Roles, 0, awsclient.Role{
				ARN: spec.RoleARN, ExternalID: spec.ExternalID, SessionName: spec.SessionName, InlinePolicy: spec.InlinePolicy,
				PolicyARNs: spec.PolicyARNs, Duration: time.Duration(spec.DurationSeconds) * time.Second,
			})
		}
		link = spec.SourceIdentityRef
	}
	return identity, nil
}

func (p *pass) readLink(ctx context.Context, link capa.IdentityReference) (*capa.IdentitySpec, error) {
	var object client.Object
	var spec *capa.IdentitySpec
	switch link.Kind {
	case capa.ControllerIdentityKind:
		if link.Name != "default" {
			return nil, blocked(v1beta2.IdentityUnusableReason, "An %s must be named default, not %s", link.Kind, link.Name)
		}
		identity := &capa.AWSClusterControllerIdentity{}
		object, spec = identity, &identity.Spec
	case capa.StaticIdentityKind:
		identity := &capa.AWSClusterStaticIdentity{}
		object, spec = identity, &identity.Spec
	case capa.RoleIdentityKind:
		identity := &capa.AWSClusterRoleIdentity{}
		object, spec = identity, &identity.Spec
	default:
		return nil, blocked(v1beta2.IdentityUnusableReason, "%q is not a kind of identity", link.Kind)
	}
	found, err := p.get(ctx, "", link.Name, object)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, blocked(v1beta2.IdentityUnusableReason, "%s %s does not exist", link.Kind, link.Name)
	}
	allowed, err := p.namespaceIn(ctx, spec.AllowedNamespaces)
	if err == nil && !allowed {
		err = blocked(v1beta2.IdentityUnusableReason, "The allowedNamespaces of %s %s do not include %s", link.Kind, link.Name, p.id.Namespace)
	}
	return spec, err
}

func (p *pass) namespaceIn(ctx context.Context, allowed *capa.AllowedNamespaces) (bool, error) {
	if allowed == nil {
		return false, nil
	}
	if slices.Contains(allowed.List, p.id.Namespace) {
		return true, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(&allowed.Selector)
	if err != nil {
		return false, blocked(v1beta2.IdentityUnusableReason, "An identity's allowedNamespaces.selector is not valid: %v", err)
	}
	if selector.Empty() {
		// {} allows all, where a list that is present, even if empty, allows only its entries.
		return allowed.List == nil, nil
	}
	var namespace corev1.Namespace
	found, err := p.get(ctx, "", p.id.Namespace, &namespace)
	return found && selector.Matches(labels.Set(namespace.Labels)), err
}

// identitySecrets holds access keys for a poll interval. Their Secrets have no
// cluster's label, and so are not in the cache.
type identitySecrets struct {
	mu     sync.Mutex
	byName map[string]identitySecret
}

type identitySecret struct {
	key  awsclient.AccessKey
	read time.Time
}

func (p *pass) readAccessKey(ctx context.Context, name string) (*awsclient.AccessKey, error) {
	p.secrets.mu.Lock()
	defer p.secrets.mu.Unlock()
	if held, ok := p.secrets.byName[name]; ok && p.clock.Since(held.read) < p.PollInterval {
		return &held.key, nil
	}
	delete(p.secrets.byName, name)
	var secret corev1.Secret
	err := p.live.Get(ctx, client.ObjectKey{Namespace: p.IdentitySecretNamespace, Name: name}, &secret)
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, fromAPI(err)
	}
	key := awsclient.AccessKey{ID: string(secret.Data["AccessKeyID"]), Secret: string(secret.Data["SecretAccessKey"]), SessionToken: string(secret.Data["SessionToken"])}
	if key.ID == "" || key.Secret == "" {
		p.returnIn(p.PollInterval)
		return nil, blocked(v1beta2.IdentityUnusableReason, "Secret %s/%s must exist and hold AccessKeyID and SecretAccessKey", p.IdentitySecretNamespace, name)
	}
	if p.secrets.byName == nil {
		p.secrets.byName = map[string]identitySecret{}
	}
	p.secrets.byName[name] = identitySecret{key, p.clock.Now()}
	return &key, nil
}
