package awsfake

import (
	"fmt"
	"net/http"
)

// Error is an AWS error reply.
type Error struct {
	Status  int
	Code    string
	Message string
}

func (e *Error) Error() string { return e.Code + ": " + e.Message }

var (
	errThrottled  = &Error{http.StatusBadRequest, "Throttling", "Rate exceeded"}
	errInternal   = &Error{http.StatusInternalServerError, "InternalFailure", "An internal error has occurred"}
	errExpired    = &Error{http.StatusForbidden, "ExpiredToken", "The security token included in the request is expired"}
	errDenied     = &Error{http.StatusForbidden, "AccessDenied", "You are not authorized to perform this operation"}
	errUnknownKey = &Error{http.StatusForbidden, "InvalidClientTokenId", "The security token included in the request is invalid"}
)

type errorName struct {
	status int
	code   string
}

var jsonErrorNames = map[*Error]errorName{
	errThrottled:  {http.StatusTooManyRequests, "ThrottlingException"},
	errExpired:    {http.StatusForbidden, "ExpiredTokenException"},
	errDenied:     {http.StatusForbidden, "AccessDeniedException"},
	errUnknownKey: {http.StatusForbidden, "UnrecognizedClientException"},
}

// errorNames holds the services' own names for the errors that they all have.
var errorNames = map[string]map[*Error]errorName{
	"ec2": {
		errThrottled:  {http.StatusServiceUnavailable, "RequestLimitExceeded"},
		errInternal:   {http.StatusInternalServerError, "InternalError"},
		errExpired:    {http.StatusBadRequest, "RequestExpired"},
		errDenied:     {http.StatusForbidden, "UnauthorizedOperation"},
		errUnknownKey: {http.StatusUnauthorized, "AuthFailure"},
	},
	"s3": {
		errThrottled:  {http.StatusServiceUnavailable, "SlowDown"},
		errInternal:   {http.StatusInternalServerError, "InternalError"},
		errUnknownKey: {http.StatusForbidden, "InvalidAccessKeyId"},
	},
	"eks":             jsonErrorNames,
	"ssm":             jsonErrorNames,
	"arc-zonal-shift": jsonErrorNames,
}

func (e *Error) in(service string) *Error {
	if name, ok := errorNames[service][e]; ok {
		return &Error{name.status, name.code, e.Message}
	}
	return e
}

func refuse(code, format string, args ...any) *Error {
	return refuseWith(http.StatusBadRequest, code, format, args...)
}

func refuseWith(status int, code, format string, args ...any) *Error {
	return &Error{status, code, fmt.Sprintf(format, args...)}
}

// invalid is the refusal of Auto Scaling, IAM and STS.
func invalid(format string, args ...any) *Error { return refuse("ValidationError", format, args...) }

// invalidValue is EC2's refusal.
func invalidValue(format string, args ...any) *Error {
	return refuse("InvalidParameterValue", format, args...)
}

// invalidParameter is EKS's refusal.
func invalidParameter(format string, args ...any) *Error {
	return refuse("InvalidParameterException", format, args...)
}
