package crdschema

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

// memo holds the values that have passed a check. The pools of a fleet share most of theirs.
type memo struct {
	mu     sync.RWMutex
	passed map[string]bool
}

// passes runs the check unless an equal key has passed it.
func (m *memo) passes(key []byte, check func() bool) bool {
	m.mu.RLock()
	known := m.passed[string(key)]
	m.mu.RUnlock()
	if known || !check() {
		return known
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.passed == nil {
		m.passed = map[string]bool{}
	}
	m.passed[string(key)] = true
	return true
}

// parts validates a spec piece by piece, so that a piece which many pools share is validated once.
type parts struct {
	values map[string]validation.SchemaValidator
	rules  map[string]cel.Validator
	// ownValues and ownRules are the spec's, without those of its fields. ownRules reads only the fields in read.
	ownValues validation.SchemaValidator
	ownRules  cel.Validator
	read      map[string]bool

	fields, specs memo
}

// selection matches self, and the field that a rule takes from it.
var selection = regexp.MustCompile(`\bself\b(?:\.\??(\w+))?`)

func newParts(spec apiextensions.JSONSchemaProps, rules *cel.Validator) (p *parts, err error) {
	p = &parts{values: map[string]validation.SchemaValidator{}, rules: rules.Properties, ownRules: *rules, read: map[string]bool{}}
	for name, property := range spec.Properties {
		if p.values[name], _, err = validation.NewSchemaValidator(&property); err != nil {
			return nil, err
		}
	}
	for _, rule := range spec.XValidations {
		for _, match := range selection.FindAllStringSubmatch(rule.Rule, -1) {
			if p.read[match[1]] = true; p.values[match[1]] == nil {
				return nil, fmt.Errorf("the rule %q reads the spec other than by a field's name", rule.Rule)
			}
		}
	}
	spec.Properties, p.ownRules.Properties = nil, nil
	p.ownValues, _, err = validation.NewSchemaValidator(&spec)
	return p, err
}

// valid is for a normalized spec, which has no unknown field.
func (p *parts) valid(ctx context.Context, spec map[string]any) bool {
	keeps := func(rules *cel.Validator, value any) bool {
		problems, _ := rules.Validate(ctx, nil, nil, value, nil, celconfig.RuntimeCELCostBudget)
		return len(problems) == 0
	}
	field, whole := make([]byte, 0, 256), make([]byte, 0, 512)
	for _, name := range slices.Sorted(maps.Keys(spec)) {
		value, err := json.Marshal(spec[name])
		field = append(append(append(field[:0], name...), ':'), value...)
		if err != nil || !p.fields.passes(field, func() bool {
			rules, hasRules := p.rules[name]
			return p.values[name].Validate(spec[name]).IsValid() && (!hasRules || keeps(&rules, spec[name]))
		}) {
			return false
		}
		if !p.read[name] {
			field = field[:len(name)]
		}
		whole = append(append(whole, field...), ',')
	}
	return p.specs.passes(whole, func() bool { return p.ownValues.Validate(spec).IsValid() && keeps(&p.ownRules, spec) })
}
