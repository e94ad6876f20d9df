package awsfake

import (
	"fmt"
	"net/url"
	"reflect"
	"strconv"
	"strings"

	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/traits"
)

// decodeQuery fills an SDK input from a form whose keys are paths, such as Filter.1.Value.2.
func decodeQuery(form url.Values, input smithy.Serializable, ec2 bool) error {
	schema := schemaOf(input)
	for key, values := range form {
		if key == "Action" || key == "Version" {
			continue
		}
		if err := setPath(reflect.ValueOf(input), schema, strings.Split(key, "."), values[0], ec2); err != nil {
			return fmt.Errorf("parameter %s: %w", key, err)
		}
	}
	return nil
}

func setPath(v reflect.Value, schema *smithy.Schema, path []string, text string, ec2 bool) error {
	v = allocated(v)
	switch {
	case v.Kind() == reflect.Slice && len(path) == 0:
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
		return nil
	case v.Kind() == reflect.Slice:
		if !ec2 && len(path) > 1 {
			path = path[1:] // "member"
		}
		position, err := strconv.Atoi(path[0])
		if err != nil || position < 1 || position > 10000 {
			return fmt.Errorf("%q is not a position in a list", path[0])
		}
		for v.Len() < position {
			v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
		}
		return setPath(v.Index(position-1), schema.ListMember(), path[1:], text, ec2)
	case len(path) == 0:
		return setText(v, text)
	}
	for name, member := range schema.Members() {
		if queryName(member, ec2) == path[0] {
			return setPath(v.FieldByName(capitalized(name)), member, path[1:], text, ec2)
		}
	}
	return fmt.Errorf("there is no member %s", path[0])
}

func queryName(member *smithy.Schema, ec2 bool) string {
	if !ec2 {
		return xmlName(member)
	}
	if name, ok := smithy.SchemaTrait[*traits.EC2QueryName](member); ok {
		return name.Name
	}
	return capitalized(xmlName(member))
}

// setText sets a string, number or boolean, or appends to a list of them.
func setText(v reflect.Value, text string) error {
	switch v = allocated(v); v.Kind() {
	case reflect.String:
		v.SetString(text)
		return nil
	case reflect.Slice:
		v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
		return setText(v.Index(v.Len()-1), text)
	default:
		_, err := fmt.Sscan(text, v.Addr().Interface())
		return err
	}
}

func allocated(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Pointer && v.IsNil() {
		v.Set(reflect.New(v.Type().Elem()))
	}
	return reflect.Indirect(v)
}

func capitalized(name string) string { return strings.ToUpper(name[:1]) + name[1:] }
