package manifest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/cluster-api-berth/berth/internal/capa"
)

// variableSchema is the part of a variable's schema that gives defaults.
type variableSchema struct {
	Default    any                       `json:"default"`
	Properties map[string]variableSchema `json:"properties"`
	Items      *variableSchema           `json:"items"`
}

// defaulted returns a copy.
func (s *variableSchema) defaulted(value any) any {
	if value == nil {
		value = s.Default
	}
	value = runtime.DeepCopyJSONValue(value)
	switch container := value.(type) {
	case map[string]any:
		for name, property := range s.Properties {
			if inner := property.defaulted(container[name]); inner != nil {
				container[name] = inner
			}
		}
	case []any:
		for i := 0; i < len(container) && s.Items != nil; i++ {
			container[i] = s.Items.defaulted(container[i])
		}
	}
	return value
}

// variables returns what a patch can read, the built-in ones included.
func (e *expansion) variables(pool *poolTopology) map[string]any {
	name, version := e.cluster.meta.Name, e.topology.Version
	builtin := map[string]any{
		"cluster": map[string]any{"name": name, "namespace": e.cluster.meta.Namespace, "topology": map[string]any{
			"version": version, "class": e.className(), "classRef": map[string]any{"name": e.className(), "namespace": e.namespace},
		}},
		"controlPlane": map[string]any{"name": name, "version": version},
	}
	given := e.topology.Variables
	if pool != nil {
		given = slices.Concat(given, pool.Variables.Overrides)
		builtin["machinePool"] = map[string]any{
			"name": name + "-" + pool.Name, "topologyName": pool.Name, "class": pool.Class, "version": version, "replicas": int64(ptr.Deref(pool.Replicas, 1)),
		}
	}
	values := map[string]any{"builtin": builtin}
	for _, each := range given {
		values[each.Name] = each.Value
	}
	for i := range e.class.Variables {
		defined := &e.class.Variables[i]
		if value := defined.Schema.OpenAPIV3Schema.defaulted(values[defined.Name]); value != nil {
			values[defined.Name] = value
		}
	}
	return values
}

// patch applies the class's patches, in order, to a template's JSON.
func (e *expansion) patch(text []byte, target *classPart, pool *poolTopology) (patched map[string]any, err error) {
	values := e.variables(pool)
	for i := range e.class.Patches {
		patch := &e.class.Patches[i]
		if patch.External != nil {
			return nil, fmt.Errorf("the patch %s is external, so only Cluster API can apply it; use --from-cluster", patch.Name)
		}
		for _, definition := range patch.Definitions {
			if !selects(&definition.Selector, target, pool) {
				continue
			}
			if text, err = apply(text, patch.EnabledIf, definition.JSONPatches, values); err != nil {
				return nil, fmt.Errorf("the patch %s of ClusterClass %s: %w", patch.Name, e.className(), err)
			}
		}
	}
	return patched, kjson.UnmarshalCaseSensitivePreserveInts(text, &patched)
}

func selects(selector *clusterv1.PatchSelector, target *classPart, pool *poolTopology) bool {
	match := &selector.MatchResources
	switch {
	case selector.Kind != target.GetKind() || selector.APIVersion != target.GetAPIVersion():
		return false
	case pool == nil && selector.Kind == capa.AWSClusterKind+templateSuffix:
		return ptr.Deref(match.InfrastructureCluster, false)
	case pool == nil:
		return ptr.Deref(match.ControlPlane, false)
	}
	return match.MachinePoolClass != nil && slices.ContainsFunc(match.MachinePoolClass.Names, func(name string) bool {
		suffix, starts := strings.CutPrefix(name, "*")
		prefix, ends := strings.CutSuffix(name, "*")
		return name == pool.Class || starts && strings.HasSuffix(pool.Class, suffix) || ends && strings.HasPrefix(pool.Class, prefix)
	})
}

func apply(text []byte, enabledIf string, patches []clusterv1.JSONPatch, values map[string]any) ([]byte, error) {
	if enabledIf != "" {
		if enabled, err := render(enabledIf, values); err != nil || string(enabled) != "true" {
			return text, err
		}
	}
	for _, patch := range patches {
		value, err := valueOf(&patch, values)
		if err != nil {
			return nil, err
		}
		operation := jsonpatch.Operation{"op": quoted(patch.Op), "path": quoted(patch.Path), "value": &value}
		if text, err = (jsonpatch.Patch{operation}).Apply(text); err != nil {
			return nil, fmt.Errorf("cannot %s %s; check that the template has the fields above it", patch.Op, patch.Path)
		}
	}
	return text, nil
}

func quoted(text string) *json.RawMessage {
	encoded, _ := json.Marshal(text) // Text always encodes.
	return new(json.RawMessage(encoded))
}

func valueOf(patch *clusterv1.JSONPatch, values map[string]any) (json.RawMessage, error) {
	switch {
	case patch.Value != nil:
		return patch.Value.Raw, nil
	case patch.ValueFrom == nil:
		return json.RawMessage("null"), nil
	case patch.ValueFrom.Template != "":
		return render(patch.ValueFrom.Template, values)
	}
	var value any = values
	for step := range strings.FieldsFuncSeq(patch.ValueFrom.Variable, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		fields, _ := value.(map[string]any)
		items, _ := value.([]any)
		if index, err := strconv.Atoi(step); err == nil && index >= 0 && index < len(items) {
			value = items[index]
		} else if value = fields[step]; value == nil {
			return nil, fmt.Errorf("the variable %s has no value; set it in spec.topology.variables", patch.ValueFrom.Variable)
		}
	}
	return json.Marshal(value)
}

// render gives a template the functions that Cluster API gives it, and returns its result as JSON.
func render(source string, values map[string]any) ([]byte, error) {
	parsed, err := template.New("").Funcs(sprig.HermeticTxtFuncMap()).Parse(source)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	if err := parsed.Execute(&text, values); err != nil {
		return nil, err
	}
	if err := new(aliasBudget).spend([]byte(text.String())); err != nil {
		return nil, err
	}
	return yaml.YAMLToJSON([]byte(text.String()))
}
