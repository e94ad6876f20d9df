// Package awserr reads the errors of the AWS SDK.
package awserr

import (
	"errors"
	"slices"
	"strings"

	"github.com/aws/smithy-go"
)

// Is says whether AWS answered with one of the error codes.
func Is(err error, codes ...string) bool {
	answer, ok := errors.AsType[smithy.APIError](err)
	return ok && slices.Contains(codes, answer.ErrorCode())
}

// Denied says whether AWS refused a call for want of a permission.
func Denied(err error) bool {
	operation, called := errors.AsType[*smithy.OperationError](err)
	// A role that cannot be assumed fails every call, and so says nothing about this one.
	if called && errors.As(operation.Err, new(*smithy.OperationError)) {
		return false
	}
	return Is(err, "UnauthorizedOperation", "AccessDenied", "AccessDeniedException")
}

// Words returns an error's text with AWS's code and message in place of the
// SDK's account of the request, whose id differs on every attempt.
func Words(err error) string {
	operation, called := errors.AsType[*smithy.OperationError](err)
	answer, answered := errors.AsType[smithy.APIError](err)
	if !called || !answered {
		return err.Error()
	}
	words := operation.OperationName + ": " + answer.ErrorCode() + ": " + answer.ErrorMessage()
	return strings.Replace(err.Error(), operation.Error(), words, 1)
}
