// Package handover decides which pools the manager runs: all of them, or only
// those that were handed over while CAPA runs the rest.
package handover

import "fmt"

// Mode is a value of the manager's flag --pools. A *Mode can be that flag.
type Mode string

// The modes.
const (
	// Auto is HandedOver while CAPA has webhooks on the pool kinds, and All otherwise.
	Auto       Mode = "auto"
	All        Mode = "all"
	HandedOver Mode = "handed-over"
)

// Set parses the flag.
func (m *Mode) Set(value string) error {
	if mode := Mode(value); mode != Auto && mode != All && mode != HandedOver {
		return fmt.Errorf("%q is not %s, %s or %s", value, Auto, All, HandedOver)
	}
	*m = Mode(value)
	return nil
}

func (m *Mode) String() string { return string(*m) }

// Type names the flag's value in the help.
func (*Mode) Type() string { return "string" }
