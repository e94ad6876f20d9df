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
	"github.com/cluster-api-berth/berth/internal/pool"
)

func unusable(format string, args ...any) *pool.Obstacle {
	return pool.Refuse(v1beta2.IdentityUnusableReason, format, args...)
}

// readIdentity follows identityRef to its source, and checks every link on every reconcile.
func (in *objectReader) readIdentity(ctx context.Context) (awsclient.Identity, *pool.Obstacle, error) {
	identity := awsclient.Identity{Name: "manager"}
	var followed []capa.IdentityReference
	for link := in.objects.Infrastructure.Spec.IdentityRef; link != nil; {
		if slices.Contains(followed, *link) {
			return identity, unusable("The sourceIdentityRef of %s %s leads back to it", link.Kind, link.Name), nil
		}
		if followed = append(followed, *link); len(followed) == 1 {
			identity.Name = link.Kind + "/" + link.Name
		}
		spec, obstacle, err := in.readLink(ctx, *link)
		if obstacle != nil || err != nil {
			return identity, obstacle, err
		}
		switch link.Kind {
		case capa.StaticIdentityKind:
			identity.Key, obstacle, err = in.readAccessKey(ctx, spec.SecretRef)
			return identity, obstacle, err
		case capa.RoleIdentityKind:
			identity.Roles = slices.Insert(identity.Roles, 0, awsclient.Role{
				ARN: spec.RoleARN, ExternalID: spec.ExternalID, SessionName: spec.SessionName, InlinePolicy: spec.InlinePolicy,
				PolicyARNs: spec.PolicyARNs, Duration: time.Duration(spec.DurationSeconds) * time.Second,
			})
		}
		link = spec.SourceIdentityRef
	}
	return identity, nil, nil
}

func (in *objectReader) readLink(ctx context.Context, link capa.IdentityReference) (*capa.IdentitySpec, *pool.Obstacle, error) {
	var object client.Object
	var spec *capa.IdentitySpec
	switch link.Kind {
	case capa.ControllerIdentityKind:
		if link.Name != "default" {
			return nil, unusable("An %s must be named default, not %s", link.Kind, link.Name), nil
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
		return nil, unusable("%q is not a kind of identity", link.Kind), nil
	}
	found, err := in.get(ctx, "", link.Name, object)
	if err != nil {
		return nil, nil, err
	}
	if !found {
		return nil, unusable("%s %s does not exist", link.Kind, link.Name), nil
	}
	allowed, obstacle, err := in.namespaceIn(ctx, spec.AllowedNamespaces)
	if obstacle == nil && err == nil && !allowed {
		obstacle = unusable("The allowedNamespaces of %s %s do not include %s", link.Kind, link.Name, in.id.Namespace)
	}
	return spec, obstacle, err
}

func (in *objectReader) namespaceIn(ctx context.Context, allowed *capa.AllowedNamespaces) (bool, *pool.Obstacle, error) {
	if allowed == nil {
		return false, nil, nil
	}
	if slices.Contains(allowed.List, in.id.Namespace) {
		return true, nil, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(&allowed.Selector)
	if err != nil {
		return false, unusable("An identity's allowedNamespaces.selector is not valid: %v", err), nil
	}
	if selector.Empty() {
		// {} allows all, where a list that is present, even if empty, allows only its entries.
		return allowed.List == nil, nil, nil
	}
	var namespace corev1.Namespace
	found, err := in.get(ctx, "", in.id.Namespace, &namespace)
	return found && selector.Matches(labels.Set(namespace.Labels)), nil, err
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

func (in *objectReader) readAccessKey(ctx context.Context, name string) (*awsclient.AccessKey, *pool.Obstacle, error) {
	in.secrets.mu.Lock()
	defer in.secrets.mu.Unlock()
	if held, ok := in.secrets.byName[name]; ok && in.clock.Since(held.read) < in.PollInterval {
		return &held.key, nil, nil
	}
	delete(in.secrets.byName, name)
	var secret corev1.Secret
	err := in.live.Get(ctx, client.ObjectKey{Namespace: in.IdentitySecretNamespace, Name: name}, &secret)
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, nil, err
	}
	key := awsclient.AccessKey{ID: string(secret.Data["AccessKeyID"]), Secret: string(secret.Data["SecretAccessKey"]), SessionToken: string(secret.Data["SessionToken"])}
	if key.ID == "" || key.Secret == "" {
		in.next.within(in.PollInterval)
		return nil, unusable("Secret %s/%s must exist and hold AccessKeyID and SecretAccessKey", in.IdentitySecretNamespace, name), nil
	}
	if in.secrets.byName == nil {
		in.secrets.byName = map[string]identitySecret{}
	}
	in.secrets.byName[name] = identitySecret{key, in.clock.Now()}
	return &key, nil, nil
}
