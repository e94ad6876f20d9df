package transfer

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/cluster-api-berth/berth/exp/api/v1beta2"
)

// annotations is a change of annotations, in which nil removes one.
type annotations map[string]*string

// patch is a merge patch of all that the commands change in a pool. With a kind and a name, it is one for kustomize.
type patch struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
	Metadata   struct {
		Name            string      `json:"name,omitempty"`
		Namespace       string      `json:"namespace,omitempty"`
		ResourceVersion string      `json:"resourceVersion,omitempty"`
		Annotations     annotations `json:"annotations,omitempty"`
	} `json:"metadata,omitzero"`
	Spec struct {
		Scaling *infrav1.Scaling `json:"scaling,omitempty"`
	} `json:"spec,omitzero"`
	Status map[string]*string `json:"status,omitempty"`
}

func annotate(changes annotations) patch {
	var p patch
	p.Metadata.Annotations = changes
	return p
}

// ifUnchanged has the patch fail if the object was written since it was read.
func (p patch) ifUnchanged(object client.Object) patch {
	p.Metadata.ResourceVersion = object.GetResourceVersion()
	return p
}

func (p patch) Type() types.PatchType              { return types.MergePatchType }
func (p patch) Data(client.Object) ([]byte, error) { return json.Marshal(p) }

func (p patch) print(out io.Writer, pool *Pool) error {
	p.APIVersion, p.Kind, p.Metadata.Namespace, p.Metadata.Name = infrav1.GroupVersion.String(), pool.Kind, pool.Namespace, pool.Name
	text, err := yaml.Marshal(p)
	if err == nil {
		_, err = fmt.Fprintf(out, "---\n%s", text)
	}
	return err
}

// read returns the pool as it is now.
func (p *Pool) read(ctx context.Context, c client.Client) (*unstructured.Unstructured, error) {
	now := &unstructured.Unstructured{}
	now.SetGroupVersionKind(p.Object.GroupVersionKind())
	return now, c.Get(ctx, client.ObjectKeyFromObject(p.Object), now)
}

// annotation returns the value that the pool had when it was checked, or nil.
func (p *Pool) annotation(key string) *string {
	if value, present := p.Object.GetAnnotations()[key]; present {
		return &value
	}
	return nil
}
