package controllers

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
)

// store stands for the API server in the simulation, which needs thousands of
// clusters a minute. It has only the calls that a reconcile makes.
type store struct {
	client.Client
	objects map[input]client.Object
	version int
	// fault may fail a write, before or after its effect.
	fault func() (before, after error)
	// changed sees every write. before or after is nil if the object came or went.
	changed func(before, after client.Object)
}

func inputOf(object client.Object) input {
	return input{kindOf(object), client.ObjectKeyFromObject(object)}
}

func (s *store) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	switch into := into.(type) {
	case *metav1.PartialObjectMetadata:
		if into.ResourceVersion = "1"; into.Kind != "Secret" {
			return nil
		}
		if stored := s.objects[input{into.Kind, key}]; stored != nil {
			into.ResourceVersion = stored.GetResourceVersion()
			return nil
		}
	case *apiextensionsv1.CustomResourceDefinition:
		part := apiextensionsv1.JSONSchemaProps{Properties: map[string]apiextensionsv1.JSONSchemaProps{"placement": {}}}
		into.Spec.Versions = []apiextensionsv1.CustomResourceDefinitionVersion{{Name: v1beta2.GroupVersion.Version, Schema: &apiextensionsv1.CustomResourceValidation{
			OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Properties: map[string]apiextensionsv1.JSONSchemaProps{"spec": part, "status": part}},
		}}}
		return nil
	}
	stored := s.objects[input{kindOf(into), key}]
	if stored == nil {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(stored.DeepCopyObject()).Elem())
	return nil
}

func (s *store) List(_ context.Context, list client.ObjectList, options ...client.ListOption) error {
	narrowed := (&client.ListOptions{}).ApplyOptions(options)
	var items []runtime.Object
	for key, object := range s.objects {
		if key.kind+"List" == reflect.TypeOf(list).Elem().Name() && (narrowed.Namespace == "" || narrowed.Namespace == key.key.Namespace) &&
			(narrowed.LabelSelector == nil || narrowed.LabelSelector.Matches(labels.Set(object.GetLabels()))) {
			items = append(items, object)
		}
	}
	slices.SortFunc(items, func(a, b runtime.Object) int {
		return strings.Compare(inputOf(a.(client.Object)).key.String(), inputOf(b.(client.Object)).key.String())
	})
	return meta.SetList(list, items)
}

func (s *store) Patch(_ context.Context, object client.Object, patch client.Patch, _ ...client.PatchOption) error {
	return s.write(object, func(stored client.Object) (client.Object, error) {
		// A patch that is not made from the object is a nudge.
		if object.GetResourceVersion() == "" {
			next := stored.DeepCopyObject().(client.Object)
			data, err := patch.Data(object)
			return next, errors.Join(err, json.Unmarshal(data, next))
		}
		if stored.GetResourceVersion() != object.GetResourceVersion() {
			return nil, errConflict
		}
		if _, isOwner := object.(*clusterv1.MachinePool); isOwner {
			return object.DeepCopyObject().(client.Object), nil
		}
		return withStatusOf(object, stored), nil
	})
}

func (s *store) Status() client.SubResourceWriter { return statusStore{store: s} }

type statusStore struct {
	client.SubResourceWriter
	store *store
}

func (s statusStore) Patch(_ context.Context, object client.Object, _ client.Patch, _ ...client.SubResourcePatchOption) error {
	return s.store.write(object, func(stored client.Object) (client.Object, error) { return withStatusOf(stored, object), nil })
}

var errConflict = apierrors.NewConflict(schema.GroupResource{}, "", errors.New("the object has been modified"))

func (s *store) write(object client.Object, merge func(stored client.Object) (client.Object, error)) error {
	stored := s.objects[inputOf(object)]
	if stored == nil {
		return apierrors.NewNotFound(schema.GroupResource{}, object.GetName())
	}
	before, after := s.fault()
	next, err := merge(stored)
	if err = errors.Join(before, err); err != nil {
		return err
	}
	s.put(next)
	object.SetResourceVersion(next.GetResourceVersion())
	object.SetGeneration(next.GetGeneration())
	return after
}

// put keeps object, and counts versions and generations as the API server does.
func (s *store) put(object client.Object) {
	before := s.objects[inputOf(object)]
	s.version++
	object.SetResourceVersion(strconv.Itoa(s.version))
	specOf := func(object client.Object) reflect.Value { return reflect.ValueOf(object).Elem().FieldByName("Spec") }
	if before != nil && specOf(object).IsValid() && (!reflect.DeepEqual(specOf(before).Interface(), specOf(object).Interface()) ||
		before.GetDeletionTimestamp().IsZero() != object.GetDeletionTimestamp().IsZero()) {
		object.SetGeneration(before.GetGeneration() + 1)
	}
	if !object.GetDeletionTimestamp().IsZero() && len(object.GetFinalizers()) == 0 {
		delete(s.objects, inputOf(object))
		s.changed(object, nil)
		return
	}
	s.objects[inputOf(object)] = object
	s.changed(before, object)
}

// current returns the stored form of an object, or nil.
func current[T client.Object](s *store, object T) T {
	stored, _ := s.objects[inputOf(object)].(T)
	return stored
}

// edit changes an object as a user would, if it exists.
func edit[T client.Object](s *store, object T, change func(T)) {
	if stored := s.objects[inputOf(object)]; stored != nil {
		next := stored.DeepCopyObject().(T)
		change(next)
		s.put(next)
	}
}
