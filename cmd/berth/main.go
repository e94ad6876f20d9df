// Berth places Cluster API machine pools in AWS subnets, and builds them.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

// The exit statuses, besides 0.
const (
	exitFailed    = 1
	exitBadInput  = 2
	exitWouldMove = 3
)

// exitError ends the program with a status of its own. Any other error means bad input or usage.
type exitError struct {
	status int
	// cause is nil if the command's output has said it all.
	cause error
}

func (e exitError) Error() string {
	if e.cause == nil {
		return fmt.Sprintf("exit status %d", e.status)
	}
	return e.cause.Error()
}

// failed marks an error, if any, as one that is not the fault of the input.
func failed(err error) error {
	if err == nil {
		return nil
	}
	return exitError{status: exitFailed, cause: err}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "berth",
		Short:         "Place Cluster API machine pools in the right AWS subnets",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, command.CommandPath())
	})
	return root
}

func main() {
	err := newRootCommand().Execute()
	if err == nil {
		return
	}
	exit := exitError{status: exitBadInput, cause: err}
	errors.As(err, &exit)
	if exit.cause != nil {
		fmt.Fprintln(os.Stderr, "berth:", exit.cause)
	}
	os.Exit(exit.status)
}
