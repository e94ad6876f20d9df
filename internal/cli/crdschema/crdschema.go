// Package crdschema checks objects against Berth's own CRDs with the API
// server's code, so that a plan refuses exactly what an apply would.
package crdschema

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/yaml"

	"github.com/cluster-api-berth/berth/config/crd"
	infrav1 "github.com/cluster-api-berth/berth/exp/api/v1beta2"
)

// Definition returns the CRD of one of Berth's kinds.
func Definition(kind string) (*apiextensionsv1.CustomResourceDefinition, error) {
	data, err := crd.Bases.ReadFile(fmt.Sprintf("bases/%s_%ss.yaml", infrav1.GroupVersion.Group, strings.ToLower(kind)))
	if err != nil {
		return nil, err
	}
	definition := &apiextensionsv1.CustomResourceDefinition{}
	return definition, yaml.Unmarshal(data, definition)
}

// Schema is the schema of one kind. It is safe for concurrent use.
type Schema struct {
	structure *schema.Structural
	spec      schema.Structural
	values    validation.SchemaValidator
	rules     *cel.Validator
	parts     *parts
	// defaults is the structure as far as it leads to a default.
	defaults *schema.Structural
}

// For compiles the schema of one of Berth's kinds.
func For(kind string) (*Schema, error) {
	definition, err := Definition(kind)
	if err != nil {
		return nil, err
	}
	var root apiextensions.JSONSchemaProps
	err = apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(definition.Spec.Versions[0].Schema.OpenAPIV3Schema, &root, nil)
	if err != nil {
		return nil, err
	}
	s := &Schema{}
	if s.structure, err = schema.NewStructural(&root); err != nil {
		return nil, err
	}
	spec := root.Properties["spec"]
	if s.values, _, err = validation.NewSchemaValidator(&spec); err != nil {
		return nil, err
	}
	s.spec = s.structure.Properties["spec"]
	s.rules = cel.NewValidator(&s.spec, false, celconfig.PerCallLimit)
	s.defaults = withDefaults(s.structure)
	s.parts, err = newParts(spec, s.rules)
	return s, err
}

// withDefaults returns nil if there is no default in or under a schema.
func withDefaults(s *schema.Structural) *schema.Structural {
	if s == nil {
		return nil
	}
	kept := *s
	kept.Properties, kept.Items = map[string]schema.Structural{}, withDefaults(s.Items)
	for name, property := range s.Properties {
		if inner := withDefaults(&property); inner != nil {
			kept.Properties[name] = *inner
		}
	}
	if kept.Default.Object == nil && len(kept.Properties) == 0 && kept.Items == nil && (s.AdditionalProperties == nil || withDefaults(s.AdditionalProperties.Structural) == nil) {
		return nil
	}
	return &kept
}

// Normalize drops an object's nulls and unknown fields, and fills in its
// defaults. It returns the paths of the unknown fields.
func (s *Schema) Normalize(object map[string]any) []string {
	unknown := pruning.PruneWithOptions(object, s.structure, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	if hasNull(object) {
		defaulting.PruneNonNullableNullsWithoutDefaults(object, s.structure)
	}
	defaulting.Default(object, s.defaults)
	return unknown
}

func hasNull(value any) bool {
	switch container := value.(type) {
	case []any:
		return slices.ContainsFunc(container, hasNull)
	case map[string]any:
		for _, field := range container {
			if hasNull(field) {
				return true
			}
		}
	}
	return value == nil
}

// Siblings returns the fields that may stand where the last one of a path does.
func (s *Schema) Siblings(path string) []string {
	steps := strings.Split(path, ".")
	at := *s.structure
	for _, step := range steps[:len(steps)-1] {
		name, _, _ := strings.Cut(step, "[")
		if at = at.Properties[name]; at.Items != nil {
			at = *at.Items
		}
	}
	var names []string
	for name := range at.Properties {
		names = append(names, name)
	}
	return names
}

// Validate checks the spec of a normalized object.
func (s *Schema) Validate(ctx context.Context, object map[string]any) field.ErrorList {
	spec, path := object["spec"], field.NewPath("spec")
	if spec == nil {
		return field.ErrorList{field.Required(path, "")}
	}
	if fields, isMap := spec.(map[string]any); isMap && s.parts.valid(ctx, fields) {
		return nil
	}
	if problems := validation.ValidateCustomResource(path, spec, s.values); len(problems) > 0 {
		return problems
	}
	problems, _ := s.rules.Validate(ctx, path, &s.spec, spec, nil, celconfig.RuntimeCELCostBudget)
	return problems
}
