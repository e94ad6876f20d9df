package manifest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/cluster-api-berth/berth/pkg/cloud/services/network"
)

// Set is what some files hold.
type Set struct {
	// EC2 joins the descriptions that the files hold.
	EC2 network.Description
	// Descriptions holds them one by one.
	Descriptions []Description
	// Notes are remarks on the input that do not stop a plan.
	Notes []string
	// Others holds the documents that the Loader's Keep chose.
	Others []Other

	objects    []*object
	classParts []classPart
	related    []related
	// base holds the objects of the manifests that the files replace.
	base []*object
}

// Loader parses files.
type Loader struct {
	Variables LookupVariable
	// Keep, if set, chooses documents for Set.Others. Any other kind that does not bear on placement is passed over.
	Keep func(fields map[string]any) bool
}

// Other is a document that a command reads for itself.
type Other struct {
	Where  string
	fields map[string]any
}

// Decode fills in target, and ignores the fields that it lacks.
func (o Other) Decode(target any) error {
	if err := decodeInto(o.fields, target); err != nil {
		return fmt.Errorf("%s: %w", o.Where, err)
	}
	text, err := json.Marshal(target)
	if match := unsetVariable.FindSubmatch(text); match != nil {
		return fmt.Errorf("%s: the variable %s is not set", o.Where, match[1])
	}
	return err
}

// found is what one document holds.
type found struct {
	loader     Loader
	others     []Other
	objects    []*object
	classParts []classPart
	related    []related
	ec2        []Description
	notes      []string
	problems   []error
	// familiar counts the Kubernetes objects, of any kind, and EC2 descriptions, and foreign all else.
	familiar, foreign int
}

// Load reports the problems of all the files together.
func (l Loader) Load(ctx context.Context, files []File) (*Set, error) {
	results := make([][]found, len(files))
	var workers errgroup.Group
	aliases, count := &aliasBudget{}, 0
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		documents := file.Documents()
		if count += len(documents); count > DocumentLimit {
			return nil, errors.Join(fmt.Errorf("%s takes the input past the limit of %d documents", file.Name, DocumentLimit), workers.Wait())
		}
		results[i] = make([]found, len(documents))
		// Batches let a goroutine reuse the deep stack that parsing needs.
		const batch = 64
		for start := 0; start < len(documents); start += batch {
			workers.Go(func() error {
				for j := start; j < min(start+batch, len(documents)); j++ {
					results[i][j].loader = l
					results[i][j].read(ctx, documents[j], aliases)
				}
				return ctx.Err()
			})
		}
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}

	set, ec2 := &Set{}, newEC2Joiner()
	var problems []error
	for i, file := range files {
		familiar, foreign := 0, 0
		for _, result := range results[i] {
			set.objects, set.Notes = append(set.objects, result.objects...), append(set.Notes, result.notes...)
			set.Others, problems = append(set.Others, result.others...), append(problems, result.problems...)
			set.classParts, set.related = append(set.classParts, result.classParts...), append(set.related, result.related...)
			for j := range result.ec2 {
				problems = append(problems, ec2.add(&set.EC2, &result.ec2[j].Description, file.Name))
				result.ec2[j].File = file.Name
				set.Descriptions = append(set.Descriptions, result.ec2[j])
			}
			familiar, foreign = familiar+result.familiar, foreign+result.foreign
		}
		if familiar == 0 && foreign > 0 && !file.InFolder {
			problems = append(problems, fmt.Errorf("%s: holds no Kubernetes object, nor the whole JSON of an `aws ec2 describe-*` command "+
				"(use --output json, and no --query)", file.Name))
		}
	}
	return set, joinProblems(problems)
}

var nestedPool = regexp.MustCompile(`(?m)^[ -]+kind: "?AWS(Managed)?MachinePool\b`)

func (f *found) read(ctx context.Context, document Document, aliases *aliasBudget) {
	// What AWS prints is not a template, whatever its tags hold.
	if bytes.Contains(document.Text, []byte("apiVersion")) {
		document.Text = expand(document.Text, f.loader.Variables)
	}
	content, err := document.parse(aliases)
	if err != nil {
		if match := unsetVariable.FindSubmatch(document.Text); match != nil {
			err = fmt.Errorf("%w (the variable %s is not set)", err, match[1])
		}
		f.problems = append(f.problems, err)
		return
	}
	f.add(ctx, content.value, origin{where: document.Where(), hasUnset: bytes.Contains(document.Text, []byte(unsetStart))})
	fields, _ := content.value.(map[string]any)
	if kind, _ := fields["kind"].(string); strings.HasSuffix(kind, templateSuffix) && len(f.classParts) == 0 && nestedPool.Match(document.Text) {
		f.notes = append(f.notes, fmt.Sprintf("%s: the pools inside this %s are not planned; render it first", document.Where(), kind))
	}
	if content.repeatedKey != nil && len(f.objects)+len(f.ec2)+len(f.others) > 0 {
		f.problems = append(f.problems, fmt.Errorf("%w; remove one, or put --- between two objects", content.repeatedKey))
	}
}

// origin is where an object was read.
type origin struct {
	where    string
	hasUnset bool
	// stored says that an API server gave it.
	stored bool
}

func (f *found) add(ctx context.Context, value any, from origin) {
	fields, _ := value.(map[string]any)
	kind, _ := fields["kind"].(string)
	items, isList := value.([]any)
	if strings.HasSuffix(kind, "List") {
		f.familiar++
		items, _ = fields["items"].([]any)
		isList = true
	}
	switch {
	case value == nil:
	case isList:
		for _, item := range items {
			f.add(ctx, item, from)
		}
	case f.loader.Keep != nil && f.loader.Keep(fields):
		f.familiar++
		f.others = append(f.others, Other{Where: from.where, fields: fields})
	case kind != "":
		f.familiar++
		f.addObject(ctx, fields, from)
	case isEC2Description(fields):
		f.familiar++
		f.addEC2(fields, from)
	default:
		f.foreign++
	}
}

// AddStored adds objects as an API server gave them. Those of the files take their place.
func (s *Set) AddStored(ctx context.Context, objects []map[string]any) error {
	var f found
	for _, fields := range objects {
		f.add(ctx, fields, origin{where: "the cluster", stored: true})
	}
	s.objects, s.related = append(s.objects, f.objects...), append(s.related, f.related...)
	return joinProblems(f.problems)
}

// joinProblems reports several problems at once, and not so many as to bury the first.
func joinProblems(problems []error) error {
	const most = 10
	seen := map[string]bool{}
	problems = slices.DeleteFunc(problems, func(problem error) bool {
		if problem == nil || seen[problem.Error()] {
			return true
		}
		seen[problem.Error()] = true
		return false
	})
	if len(problems) > most {
		problems = append(problems[:most], fmt.Errorf("and %d more problems", len(problems)-most))
	}
	return errors.Join(problems...)
}
