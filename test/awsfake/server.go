package awsfake

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"regexp"
	"strings"

	"github.com/aws/smithy-go"
)

// session is one caller's view of one region.
type session struct {
	*Region
	caller caller
}

// operation is one action of a service.
type operation struct {
	action   string
	newInput func() smithy.Serializable
	run      func(session, smithy.Serializable) (smithy.Serializable, *Error)
}

// op names an operation after its handler's input type.
func op[In any, PIn interface {
	*In
	smithy.Serializable
}, Out smithy.Serializable](handle func(session, PIn) (Out, *Error)) operation {
	return operation{
		action:   strings.TrimSuffix(reflect.TypeFor[In]().Name(), "Input"),
		newInput: func() smithy.Serializable { return PIn(new(In)) },
		run: func(s session, in smithy.Serializable) (smithy.Serializable, *Error) {
			return handle(s, in.(PIn))
		},
	}
}

var (
	credentialScope = regexp.MustCompile(`Credential=([^/]+)/\d+/([^/]+)/([^/]+)/aws4_request`)
	readAction      = regexp.MustCompile(`^(Describe|Get|List|AssumeRole)`)
	errLostReply    = errors.New("read: connection reset by peer")
)

// OnlyReads says that an action changes nothing.
func OnlyReads(action string) bool { return readAction.MatchString(action) }

// ServeHTTP serves every service on one endpoint. The request's signature names the service and region.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if lost := c.serve(w, req); lost {
		panic(http.ErrAbortHandler)
	}
}

// RoundTrip serves a request with no socket.
func (c *Cloud) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		defer req.Body.Close()
	}
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	recorder := httptest.NewRecorder()
	if lost := c.serve(recorder, new(*req)); lost {
		return nil, errLostReply
	}
	response := recorder.Result()
	response.Request = req
	return response, nil
}

// Do makes the Cloud an aws.HTTPClient.
func (c *Cloud) Do(req *http.Request) (*http.Response, error) { return c.RoundTrip(req) }

// Identify says what a request asks for, and leaves its body to be read again. It suits a proxy that counts calls.
func Identify(req *http.Request) Call {
	call, _, _ := decode(req)
	return call
}

func decode(req *http.Request) (Call, operation, *Error) {
	scope := credentialScope.FindStringSubmatch(req.Header.Get("Authorization"))
	if scope == nil {
		return Call{}, operation{}, errUnknownKey
	}
	call := Call{AccessKey: scope[1], Region: scope[2], Service: scope[3]}
	if services[call.Service] == nil {
		return call, operation{}, errUnknownKey
	}
	body, err := io.ReadAll(cmp.Or[io.Reader](req.Body, http.NoBody))
	if err != nil {
		return call, operation{}, refuse("IncompleteBody", "%v", err)
	}
	req.Body = io.NopCloser(bytes.NewReader(body))
	operation, input, refusal := services[call.Service].decode(req, body)
	call.Action, call.Input = operation.action, input
	call.Write, call.LaterPage = !OnlyReads(call.Action), hasPageToken(input)
	return call, operation, refusal
}

func (c *Cloud) serve(w http.ResponseWriter, req *http.Request) (lost bool) {
	call, operation, refusal := decode(req)
	wire := services[call.Service]
	if wire == nil {
		http.Error(w, "the request is not signed for a service that awsfake has", http.StatusForbidden)
		return false
	}

	status, reply := http.StatusOK, []byte(nil)
	refusal, lost = c.answer(call, req.Header, operation, refusal, func(output smithy.Serializable) { reply = wire.encode(call.Action, output) })
	if lost {
		return true
	}
	unlock := c.lock()
	requestID := c.newRequestID()
	unlock()
	if refusal != nil {
		status, reply = refusal.Status, wire.encodeError(refusal, requestID)
	}
	w.Header().Set("X-Amzn-Requestid", requestID)
	w.WriteHeader(status)
	_, err := w.Write(reply)
	return err != nil
}

// answer runs and records a call, unless it comes refused. It hands a result to reply under the Cloud's lock.
func (c *Cloud) answer(call Call, header http.Header, operation operation, refusal *Error, reply func(smithy.Serializable)) (_ *Error, lost bool) {
	unlock := c.lock()
	who, known := c.callers[call.AccessKey]
	hook := c.hook
	call.Account, call.Time = who.account, c.now()
	unlock()
	if !known || who.sessionToken != header.Get("X-Amz-Security-Token") {
		refusal = errUnknownKey
	}
	var fault Fault
	if refusal == nil && hook != nil {
		fault = hook(call)
		refusal = fault.Err
	}

	defer c.lock()()
	if refusal == nil && who.policy != nil {
		refusal = session{c.account(who.account).region(call.Region).open(false, 0), who}.authorize(call)
	}
	if refusal == nil {
		var output smithy.Serializable
		region := c.account(who.account).region(call.Region).open(call.Write, fault.Lag)
		if output, refusal = operation.run(session{region, who}, call.Input); refusal == nil {
			reply(output)
		}
	}
	if refusal != nil {
		refusal = refusal.in(call.Service)
		call.ErrorCode = refusal.Code
	}
	c.calls = append(c.calls, call)
	return refusal, fault.LoseReply
}

func hasPageToken(input smithy.Serializable) bool {
	if input == nil {
		return false
	}
	for _, name := range []string{"NextToken", "Marker", "ContinuationToken"} {
		if token := reflect.ValueOf(input).Elem().FieldByName(name); token.IsValid() && !token.IsNil() {
			return true
		}
	}
	return false
}
