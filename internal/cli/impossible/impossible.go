// Package impossible tells a request that is well formed but cannot be met from bad input.
package impossible

import (
	"errors"
	"fmt"
)

type requestError struct{ error }

// Errorf returns an error for which Is holds.
func Errorf(format string, args ...any) error { return requestError{fmt.Errorf(format, args...)} }

// Is says whether an error came from Errorf.
func Is(err error) bool { return errors.As(err, &requestError{}) }
