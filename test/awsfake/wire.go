package awsfake

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	ssmschemas "github.com/aws/aws-sdk-go-v2/service/ssm/schemas"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/traits"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"github.com/aws/smithy-go/transport/http/protocol/awsjson"
)

// protocol is the server's half of one of AWS's wire formats.
type protocol interface {
	decode(req *http.Request, body []byte) (operation, smithy.Serializable, *Error)
	encode(action string, output smithy.Serializable) []byte
	encodeError(err *Error, requestID string) []byte
}

func unknownAction(action string) (operation, smithy.Serializable, *Error) {
	return operation{action: action}, nil, refuse("InvalidAction", "awsfake does not have the action %s", action)
}

// queryProtocol is a form in, and XML out.
type queryProtocol struct {
	ec2        bool
	operations []operation
}

func (p queryProtocol) decode(_ *http.Request, body []byte) (operation, smithy.Serializable, *Error) {
	form, err := url.ParseQuery(string(body))
	if err != nil {
		return operation{}, nil, refuse("MalformedQueryString", "%v", err)
	}
	i := slices.IndexFunc(p.operations, func(o operation) bool { return o.action == form.Get("Action") })
	if i < 0 {
		return unknownAction(form.Get("Action"))
	}
	input := p.operations[i].newInput()
	if err := decodeQuery(form, input, p.ec2); err != nil {
		return p.operations[i], input, refuse("MalformedQueryString", "%v", err)
	}
	return p.operations[i], input, nil
}

func (p queryProtocol) encode(action string, output smithy.Serializable) []byte {
	if p.ec2 {
		return encodeXML(action+"Response", output)
	}
	return fmt.Appendf(nil, "<%[1]sResponse>%[2]s</%[1]sResponse>", action, encodeXML(action+"Result", output))
}

func (p queryProtocol) encodeError(err *Error, requestID string) []byte {
	if p.ec2 {
		return fmt.Appendf(nil, "<Response><Errors>%s</Errors><RequestID>%s</RequestID></Response>", xmlError(err), requestID)
	}
	return fmt.Appendf(nil, "<ErrorResponse>%s<RequestId>%s</RequestId></ErrorResponse>", xmlError(err), requestID)
}

func xmlError(err *Error) []byte {
	return fmt.Appendf(nil, "<Error><Code>%s</Code><Message>%s</Message></Error>", err.Code, html.EscapeString(err.Message))
}

type jsonReplies struct{}

// The SDK has no server side, but a JSON reply is written just as a JSON request is.
func (jsonReplies) encode(_ string, output smithy.Serializable) []byte {
	schema := schemaOf(output)
	req := smithyhttp.NewStackRequest().(*smithyhttp.Request)
	check(awsjson.New11(ssmschemas.AmazonSSM).SerializeRequest(context.Background(), smithy.NewOperationSchema(schema, schema, schema), output, req))
	return must(io.ReadAll(req.GetStream()))
}

func (jsonReplies) encodeError(err *Error, _ string) []byte {
	return must(json.Marshal(map[string]string{"__type": err.Code, "message": err.Message}))
}

func decodeJSON(body []byte, input smithy.Serializable) *Error {
	if len(body) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(input); err != nil {
		return refuse("SerializationException", "%v", err)
	}
	return nil
}

// targetProtocol is JSON, with the action in a header.
type targetProtocol struct {
	jsonReplies
	operations []operation
}

func (p targetProtocol) decode(req *http.Request, body []byte) (operation, smithy.Serializable, *Error) {
	_, action, _ := strings.Cut(req.Header.Get("X-Amz-Target"), ".")
	i := slices.IndexFunc(p.operations, func(o operation) bool { return o.action == action })
	if i < 0 {
		return unknownAction(action)
	}
	input := p.operations[i].newInput()
	return p.operations[i], input, decodeJSON(body, input)
}

// route is an operation at a method and path. The path's labels name members of the input.
type route struct {
	pattern *regexp.Regexp
	operation
}

func at(pattern string, o operation) route {
	pattern = strings.NewReplacer("{Key}", "(?P<Key>.+)", "{", "(?P<", "}", ">[^/]+)").Replace(pattern)
	return route{regexp.MustCompile("^" + pattern + "/?$"), o}
}

// decodeURL finds a request's route, and reads the members that are in the path and the query.
func decodeURL(routes []route, req *http.Request) (operation, smithy.Serializable, *Error) {
	line := req.Method + " " + req.URL.EscapedPath()
	for _, r := range routes {
		labels := r.pattern.FindStringSubmatch(line)
		if labels == nil {
			continue
		}
		input := r.newInput()
		for name, member := range schemaOf(input).Members() {
			var values []string
			if i := r.pattern.SubexpIndex(name); i > 0 {
				values = []string{must(url.PathUnescape(labels[i]))}
			} else if query, ok := smithy.SchemaTrait[*traits.HTTPQuery](member); ok {
				values = req.URL.Query()[query.Name]
			}
			for _, value := range values {
				if err := setText(reflect.ValueOf(input).Elem().FieldByName(capitalized(name)), value); err != nil {
					return r.operation, input, invalidParameter("%s: %v", name, err)
				}
			}
		}
		return r.operation, input, nil
	}
	return unknownAction(line)
}

// restProtocol is JSON, with the action in the method and path.
type restProtocol struct {
	jsonReplies
	routes []route
}

func (p restProtocol) decode(req *http.Request, body []byte) (operation, smithy.Serializable, *Error) {
	o, input, err := decodeURL(p.routes, req)
	if err == nil {
		err = decodeJSON(body, input)
	}
	return o, input, err
}

// s3Protocol is S3 with the bucket in the path.
type s3Protocol struct{ routes []route }

func (p s3Protocol) decode(req *http.Request, body []byte) (operation, smithy.Serializable, *Error) {
	o, input, err := decodeURL(p.routes, req)
	if put, ok := input.(*s3.PutObjectInput); ok {
		put.Body = bytes.NewReader(body)
	}
	return o, input, err
}

func (s3Protocol) encode(_ string, output smithy.Serializable) []byte {
	if _, ok := output.(*s3.ListObjectsV2Output); ok {
		return encodeXML("ListBucketResult", output)
	}
	return nil
}

func (s3Protocol) encodeError(err *Error, _ string) []byte { return xmlError(err) }
