// Package transfer hands pools from CAPA to Berth, and back.
package transfer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/cluster-api-berth/berth/internal/cli/doctor"
	"github.com/cluster-api-berth/berth/internal/cli/fleet"
	"github.com/cluster-api-berth/berth/internal/cli/manifest"
)

// Selection chooses the pools that match all of its parts that are set.
type Selection struct {
	// Names are written [KIND/][NAMESPACE/]NAME.
	Names []string
	// Cluster is written [NAMESPACE/]NAME.
	Cluster  string
	Selector labels.Selector
}

// Pool is a chosen pool.
type Pool struct {
	manifest.Pool
	// Object is the pool as the API server had it when it was checked.
	Object *unstructured.Unstructured
}

// From returns at least one pool, or an error that says why there is none.
func (s Selection) From(site *doctor.Site) ([]*Pool, error) {
	var cluster *manifest.Cluster
	if s.Cluster != "" {
		var err error
		if cluster, err = site.Objects.Cluster(s.Cluster); err != nil {
			return nil, err
		}
	}
	var pools []*Pool
	for _, pool := range site.Objects.Pools {
		object := site.Stored(pool.Kind, pool.Namespace, pool.Name)
		if (cluster == nil || pool.Cluster == cluster) && (s.Selector == nil || s.Selector.Matches(labels.Set(object.GetLabels()))) {
			pools = append(pools, &Pool{Pool: pool, Object: object})
		}
	}
	if len(s.Names) > 0 {
		return named(pools, s.Names, site.Objects.Notes)
	}
	if len(pools) == 0 {
		return nil, errors.New("no pool matches")
	}
	return pools, nil
}

func named(pools []*Pool, names, notes []string) ([]*Pool, error) {
	var chosen []*Pool
	for _, name := range names {
		match, err := fleet.Find(pools, name, func(p *Pool) fleet.ID { return fleet.ID{Kind: p.Kind, Namespace: p.Namespace, Name: p.Name} })
		if err != nil {
			// A note tells of a pool that was left out for a broken reference.
			short := name[strings.LastIndex(name, "/")+1:]
			notes = slices.DeleteFunc(slices.Clone(notes), func(note string) bool { return !strings.Contains(note, short) })
			return nil, errors.New(strings.Join(append([]string{err.Error()}, notes...), "\n"))
		}
		if !slices.Contains(chosen, match) {
			chosen = append(chosen, match)
		}
	}
	return chosen, nil
}

// GitOpsTool names the tool that applies the pool from Git, if its marks show one.
func (p *Pool) GitOpsTool() string {
	labels := p.Object.GetLabels()
	switch {
	case labels["kustomize.toolkit.fluxcd.io/name"] != "" || labels["helm.toolkit.fluxcd.io/name"] != "":
		return "Flux"
	case labels["argocd.argoproj.io/instance"] != "" || p.Object.GetAnnotations()["argocd.argoproj.io/tracking-id"] != "":
		return "Argo CD"
	}
	return ""
}

// handedOverByClass says that the annotation comes from a ClusterClass, which would put it back or take it away.
func (p *Pool) handedOverByClass() bool {
	return slices.ContainsFunc(p.Object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == "capi-topology" && entry.FieldsV1 != nil && strings.Contains(entry.FieldsV1.String(), `"f:`+clusterv1.PausedAnnotation+`"`)
	})
}

func manifests(pools []*Pool) []manifest.Pool {
	list := make([]manifest.Pool, len(pools))
	for i, pool := range pools {
		list[i] = pool.Pool
	}
	return list
}

// findings collects what a check has to say of one pool.
type findings []doctor.Finding

func (f *findings) add(status doctor.Status, fix, format string, args ...any) {
	*f = append(*f, doctor.Finding{Status: status, Message: fmt.Sprintf(format, args...), Fix: fix})
}

func (f *findings) refuse(fix, format string, args ...any) {
	f.add(doctor.Problem, fix, format, args...)
}
func (f *findings) warn(format string, args ...any) { f.add(doctor.Warning, "", format, args...) }
