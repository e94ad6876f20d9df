package awsfake

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// policy is the part of IAM's language that Berth's policies use. Enforce refuses the rest.
type policy struct {
	Version   string
	Statement []statement
}

type statement struct {
	Sid, Effect      string
	Action, Resource []glob
	Condition        map[string]map[string][]glob
}

// glob is a text in which * and ? are wildcards.
type glob struct {
	text    string
	pattern *regexp.Regexp
}

func (g *glob) UnmarshalText(text []byte) (err error) {
	g.text = string(text)
	g.pattern, err = regexp.Compile("^" + strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(g.text)) + "$")
	return err
}

func anyMatches(globs []glob, text string) bool {
	return slices.ContainsFunc(globs, func(g glob) bool { return g.pattern.MatchString(text) })
}

var operators = map[string]func(want glob, value string, present bool) bool{
	"StringEquals": func(want glob, value string, present bool) bool { return present && value == want.text },
	"ArnLike":      func(want glob, value string, present bool) bool { return present && want.pattern.MatchString(value) },
	"Null":         func(want glob, _ string, present bool) bool { return want.text == strconv.FormatBool(!present) },
}

func (s statement) allows(p permission) bool {
	for operator, conditions := range s.Condition {
		for key, wanted := range conditions {
			value, present := p.keys[key]
			if !slices.ContainsFunc(wanted, func(want glob) bool { return operators[operator](want, value, present) }) {
				return false
			}
		}
	}
	return anyMatches(s.Action, p.action) && anyMatches(s.Resource, p.resource)
}

// Enforce has the Cloud deny whatever an IAM policy does not allow an access key. Roles that the key assumes are not bound.
func (c *Cloud) Enforce(accessKey string, document []byte) error {
	var p policy
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&p); err != nil {
		return fmt.Errorf("reading the policy: %w", err)
	}
	for _, s := range p.Statement {
		if s.Effect != "Allow" {
			return fmt.Errorf("awsfake does not have the effect %q", s.Effect)
		}
		for operator := range s.Condition {
			if operators[operator] == nil {
				return fmt.Errorf("awsfake does not have the condition operator %s", operator)
			}
		}
	}
	defer c.lock()()
	who, known := c.callers[accessKey]
	if !known {
		return fmt.Errorf("there is no access key %s", accessKey)
	}
	who.policy = &p
	c.callers[accessKey] = who
	return nil
}

// Denied names all that a policy has denied, or is nil. TakeCalls does not clear it.
func (c *Cloud) Denied() error {
	defer c.lock()()
	if len(c.denials) == 0 {
		return nil
	}
	return fmt.Errorf("%s", strings.Join(c.denials, "\n"))
}

func (s session) authorize(call Call) *Error {
	for _, needed := range s.permissions(call) {
		if slices.ContainsFunc(s.caller.policy.Statement, func(st statement) bool { return st.allows(needed) }) {
			continue
		}
		denial := *errDenied.in(call.Service)
		denial.Message = fmt.Sprintf("User: %s is not authorized to perform: %s on resource: %s", s.caller.arn, needed.action, needed.resource)
		s.cloud.denials = append(without(s.cloud.denials, denial.Message), denial.Message)
		return &denial
	}
	return nil
}
