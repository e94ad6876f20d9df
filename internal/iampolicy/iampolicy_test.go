package iampolicy_test

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/cluster-api-berth/berth/internal/iampolicy"
)

// declaredCalls returns the actions in the SDK interfaces of the chosen services.
// It reads the source, so that a new service or method cannot be overlooked.
func declaredCalls(t *testing.T, chosen func(service string) bool) []string {
	t.Helper()
	files, err := filepath.Glob("../../pkg/cloud/services/*/*.go")
	if err != nil {
		t.Fatal(err)
	}
	var actions []string
	for _, name := range files {
		if strings.HasSuffix(name, "_test.go") || !chosen(filepath.Base(filepath.Dir(name))) {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		services := map[string]string{}
		for _, spec := range file.Imports {
			service := path.Base(strings.Trim(spec.Path.Value, `"`))
			services[cmp.Or(spec.Name, ast.NewIdent(service)).Name] = service
		}
		for node := range ast.Preorder(file) {
			if declared, ok := node.(*ast.InterfaceType); ok {
				actions = append(actions, inputsOf(declared, services)...)
			}
		}
	}
	return actions
}

func inputsOf(declared *ast.InterfaceType, services map[string]string) []string {
	var actions []string
	for node := range ast.Preorder(declared) {
		if selector, ok := node.(*ast.SelectorExpr); ok && strings.HasSuffix(selector.Sel.Name, "Input") {
			action := services[selector.X.(*ast.Ident).Name] + ":" + strings.TrimSuffix(selector.Sel.Name, "Input")
			actions = append(actions, strings.Replace(action, "s3:ListObjectsV2", "s3:ListBucket", 1))
		}
	}
	return actions
}

func check(t *testing.T, policy iampolicy.Policy, want []string) {
	t.Helper()
	slices.Sort(want)
	if diff := gocmp.Diff(slices.Compact(want), policy.Calls()); diff != "" {
		t.Errorf("-called +allowed:\n%s", diff)
	}
}

func TestTheManagersPolicyIsWhatItCanCall(t *testing.T) {
	calls := declaredCalls(t, func(service string) bool { return service != "subnets" })
	check(t, iampolicy.Manager(iampolicy.Options{CreateNodeRoles: true, Buckets: []string{"b"}}), append(calls, "sts:AssumeRole", "sts:GetCallerIdentity"))
}

func TestCarvesPolicyIsWhatItCanCall(t *testing.T) {
	calls := declaredCalls(t, func(service string) bool { return service == "subnets" })
	// It reads the network as plan does, and tags subnets as it creates them.
	check(t, iampolicy.Carve(), append(calls, "ec2:DescribeAvailabilityZones", "ec2:DescribeRouteTables", "ec2:DescribeSubnets", "ec2:CreateTags"))
}

func TestOptionalPermissionsAreOptional(t *testing.T) {
	for _, action := range iampolicy.Manager(iampolicy.Options{}).Calls() {
		if strings.HasPrefix(action, "s3:") || action == "iam:CreateRole" || action == "iam:AttachRolePolicy" {
			t.Errorf("%s is allowed by default", action)
		}
	}
}
