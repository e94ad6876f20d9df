package stack

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Process is a program that runs in the background, with its output in a file.
type Process struct {
	command *exec.Cmd
	logPath string
	exited  chan struct{}
}

// StartProcess runs a program with env and little else, so that none of the user's AWS settings reach it.
func StartProcess(logPath string, env []string, program string, args ...string) (*Process, error) {
	log, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p := &Process{command: exec.CommandContext(context.Background(), program, args...), logPath: logPath, exited: make(chan struct{})}
	p.command.Env = bareEnviron(env)
	p.command.Stdout, p.command.Stderr = log, log
	if err := p.command.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(p.exited)
		_ = p.command.Wait() // The outcome stays in ProcessState.
	}()
	return p, nil
}

// PID is the process's id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Stop ends the process as Kubernetes would: SIGTERM, and SIGKILL after a while.
func (p *Process) Stop() {
	_ = p.command.Process.Signal(syscall.SIGTERM) // It may have exited already.
	select {
	case <-p.exited:
	case <-time.After(30 * time.Second):
		p.Kill()
	}
}

// Kill ends the process with no chance to tidy up.
func (p *Process) Kill() {
	_ = p.command.Process.Kill() // It may have exited already.
	<-p.exited
}

// Done is closed once the process has ended.
func (p *Process) Done() <-chan struct{} { return p.exited }

// CPUTime waits for the process to end, and returns the processor time that it used.
func (p *Process) CPUTime() time.Duration {
	<-p.exited
	return p.command.ProcessState.UserTime() + p.command.ProcessState.SystemTime()
}

// Exited returns an error with the end of the log if the process is no longer running.
func (p *Process) Exited() error {
	select {
	case <-p.exited:
		return fmt.Errorf("%s ended with %s:\n%s", p.command.Path, p.command.ProcessState, p.Tail(30))
	default:
		return nil
	}
}

// Log returns all that the process has written.
func (p *Process) Log() string {
	text, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// Tail returns the last lines of the log.
func (p *Process) Tail(count int) string {
	lines := strings.Split(p.Log(), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}

// WaitFor waits until check passes. If the process exits first, or a minute goes by, it ends the process and fails.
func (p *Process) WaitFor(ctx context.Context, check func() error) error {
	err := Wait(ctx, time.Minute, func() error {
		select {
		case <-p.exited:
			return nil
		default:
			return check()
		}
	})
	if err = errors.Join(err, p.Exited()); err != nil {
		p.Kill()
	}
	return err
}

// FreePort returns a loopback port that was free a moment ago.
func FreePort(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}
