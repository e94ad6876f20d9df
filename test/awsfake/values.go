package awsfake

import (
	"encoding/json"
	"reflect"
	"slices"
)

// check panics on an error that only a bug in the stand-in, or in a test's use of it, can cause.
func check(err error) {
	if err != nil {
		panic("awsfake: " + err.Error())
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// val is what p points to, or the zero value.
func val[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

// update sets a field that a request may leave out.
func update[T any](field **T, value *T) {
	if value != nil {
		*field = value
	}
}

func mapped[In, Out any](items []In, convert func(In) Out) []Out {
	var out []Out
	for _, item := range items {
		out = append(out, convert(item))
	}
	return out
}

func kept[S ~[]T, T any](items S, wanted func(T) bool) S {
	var out S
	for _, item := range items {
		if wanted(item) {
			out = append(out, item)
		}
	}
	return out
}

func find[T any](items []*T, wanted func(*T) bool) *T {
	if i := slices.IndexFunc(items, wanted); i >= 0 {
		return items[i]
	}
	return nil
}

func without[T comparable](items []T, item T) []T {
	return kept(items, func(other T) bool { return other != item })
}

// converted copies between the SDK's request and response types, whose fields have the same names.
func converted[Out, In any](in In) (out Out) {
	check(json.Unmarshal(must(json.Marshal(in)), &out))
	return out
}

// clone copies a value and all that its exported fields lead to.
func clone[T any](value T) T {
	detach(reflect.ValueOf(&value).Elem())
	return value
}

func detach(v reflect.Value) {
	if !v.CanSet() || v.Kind() != reflect.Struct && v.IsZero() {
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		copied := reflect.New(v.Type().Elem())
		copied.Elem().Set(v.Elem())
		detach(copied.Elem())
		v.Set(copied)
	case reflect.Interface:
		held := reflect.New(v.Elem().Type()).Elem()
		held.Set(v.Elem())
		detach(held)
		v.Set(held)
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			detach(v.Index(i))
		}
	case reflect.Map:
		copied := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, value := range v.Seq2() {
			copied.SetMapIndex(key, value) // Every map here holds strings.
		}
		v.Set(copied)
	case reflect.Struct:
		for i := range v.NumField() {
			detach(v.Field(i))
		}
	default:
	}
}
