package awsfake

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/traits"
)

// xmlWriter receives an SDK value's members with their schemas, which hold the names on the wire.
// No XML reply here has a map, union, document or blob, so those methods are left to the nil interface.
type xmlWriter struct {
	smithy.ShapeSerializer
	out        bytes.Buffer
	rootName   string
	rootSchema *smithy.Schema
	open       []xmlElement
}

type xmlElement struct {
	name string
	// The items of a flattened list take the list's name, and the list has no element of its own.
	flattened bool
}

func encodeXML(rootName string, value smithy.Serializable) []byte {
	w := &xmlWriter{rootName: rootName}
	value.Serialize(w)
	return w.out.Bytes()
}

var schemasByType sync.Map

// schemaOf learns the schema of an SDK type by having it write its zero value.
func schemaOf(value smithy.Serializable) *smithy.Schema {
	t := reflect.TypeOf(value)
	if schema, ok := schemasByType.Load(t); ok {
		return schema.(*smithy.Schema)
	}
	w := &xmlWriter{}
	reflect.New(t.Elem()).Interface().(smithy.Serializable).Serialize(w)
	schemasByType.Store(t, w.rootSchema)
	return w.rootSchema
}

func xmlName(member *smithy.Schema) string {
	if name, ok := smithy.SchemaDirectTrait[*traits.XMLName](member); ok {
		return name.Name
	}
	return member.MemberName()
}

func (w *xmlWriter) start(schema *smithy.Schema) {
	var element xmlElement
	switch {
	case len(w.open) == 0:
		element.name, w.rootSchema = w.rootName, schema
	case w.open[len(w.open)-1].flattened:
		element.name = w.open[len(w.open)-1].name
	default:
		element.name = xmlName(schema)
		_, element.flattened = smithy.SchemaTrait[*traits.XMLFlattened](schema)
	}
	w.open = append(w.open, element)
	if !element.flattened {
		w.out.WriteString("<" + element.name + ">")
	}
}

func (w *xmlWriter) end() {
	element := w.open[len(w.open)-1]
	w.open = w.open[:len(w.open)-1]
	if !element.flattened {
		w.out.WriteString("</" + element.name + ">")
	}
}

func (w *xmlWriter) WriteString(schema *smithy.Schema, text string) {
	w.start(schema)
	check(xml.EscapeText(&w.out, []byte(text)))
	w.end()
}

func (w *xmlWriter) WriteStruct(s *smithy.Schema)             { w.start(s) }
func (w *xmlWriter) CloseStruct()                             { w.end() }
func (w *xmlWriter) WriteList(s *smithy.Schema)               { w.start(s) }
func (w *xmlWriter) CloseList()                               { w.end() }
func (w *xmlWriter) WriteBool(s *smithy.Schema, v bool)       { w.WriteString(s, fmt.Sprint(v)) }
func (w *xmlWriter) WriteInt32(s *smithy.Schema, v int32)     { w.WriteString(s, fmt.Sprint(v)) }
func (w *xmlWriter) WriteInt64(s *smithy.Schema, v int64)     { w.WriteString(s, fmt.Sprint(v)) }
func (w *xmlWriter) WriteFloat32(s *smithy.Schema, v float32) { w.WriteString(s, fmt.Sprint(v)) }
func (w *xmlWriter) WriteFloat64(s *smithy.Schema, v float64) { w.WriteString(s, fmt.Sprint(v)) }

func (w *xmlWriter) WriteTime(s *smithy.Schema, v time.Time) {
	w.WriteString(s, v.UTC().Format("2006-01-02T15:04:05.000Z"))
}
