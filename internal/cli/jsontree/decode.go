package jsontree

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"sync"
)

// Decode fills in target as encoding/json would from the value's JSON, but that keys are case-sensitive.
// A value of the wrong type gives a *json.UnmarshalTypeError, whose Field is the path in the document.
func Decode(value, target any) error { return decode(value, reflect.ValueOf(target).Elem()) }

func decode(value any, target reflect.Value) error {
	if value == nil {
		return nil
	}
	if target.Kind() == reflect.Pointer {
		if target.IsNil() {
			target.Set(reflect.New(target.Type().Elem()))
		}
		return decode(value, target.Elem())
	}
	shape := shapeOf(target.Type())
	if shape.custom {
		return target.Addr().Interface().(json.Unmarshaler).UnmarshalJSON(Append(nil, value))
	}
	switch kind := target.Kind(); v := value.(type) {
	case string:
		if kind == reflect.String {
			target.SetString(v)
			return nil
		}
	case []any:
		if kind == reflect.Slice {
			return decodeList(v, target)
		}
	case map[string]any:
		if kind == reflect.Struct {
			return decodeStruct(v, target, shape)
		}
		if kind == reflect.Map {
			return decodeMap(v, target)
		}
	}
	if target.Kind() == reflect.Interface {
		target.Set(reflect.ValueOf(value))
		return nil
	}
	return json.Unmarshal(Append(nil, value), target.Addr().Interface())
}

func decodeList(items []any, target reflect.Value) error {
	target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	for i, item := range items {
		if err := decode(item, target.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func decodeStruct(fields map[string]any, target reflect.Value, shape *shape) error {
	var first firstError
	for name, value := range fields {
		if index := shape.fields[name]; index != nil {
			first.note(name, decode(value, target.FieldByIndex(index)))
		}
	}
	return first.located()
}

func decodeMap(fields map[string]any, target reflect.Value) error {
	var first firstError
	target.Set(reflect.MakeMapWithSize(target.Type(), len(fields)))
	for name, value := range fields {
		entry := reflect.New(target.Type().Elem()).Elem()
		first.note(name, decode(value, entry))
		target.SetMapIndex(reflect.ValueOf(name).Convert(target.Type().Key()), entry)
	}
	return first.located()
}

// firstError keeps that of the first key in order, so that a message does not vary from run to run.
type firstError struct {
	key string
	err error
}

func (f *firstError) note(key string, err error) {
	if err != nil && (f.err == nil || key < f.key) {
		f.key, f.err = key, err
	}
}

func (f *firstError) located() error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](f.err); ok {
		mismatch.Field = strings.TrimSuffix(f.key+"."+mismatch.Field, ".")
	}
	return f.err
}

// shape is what decoding needs to know of a type.
type shape struct {
	// custom says that the type reads its JSON itself.
	custom bool
	// fields holds the index of each of a struct's, by its key.
	fields map[string][]int
}

var shapes sync.Map

func shapeOf(t reflect.Type) *shape {
	if known, ok := shapes.Load(t); ok {
		return known.(*shape)
	}
	s := &shape{custom: reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()), fields: map[string][]int{}}
	for i := 0; t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		switch field := t.Field(i); {
		case field.Anonymous && keyOf(field) == "":
			for key, index := range shapeOf(field.Type).fields {
				if s.fields[key] == nil {
					s.fields[key] = append([]int{i}, index...)
				}
			}
		case !field.IsExported() || keyOf(field) == "-":
		case keyOf(field) == "":
			s.fields[field.Name] = field.Index
		default:
			s.fields[keyOf(field)] = field.Index
		}
	}
	shapes.Store(t, s)
	return s
}

func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return key
}
