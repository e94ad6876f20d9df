package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/cluster-api-berth/berth/test/awsfake"
)

// counts holds a number for each action.
type counts map[string]int

func (c counts) total() (sum int) {
	for _, n := range c {
		sum += n
	}
	return sum
}

// usage is what a controller did over some time.
type usage struct {
	awsCalls         counts
	awsWrites        int
	kubernetesWrites counts
}

// meter counts a controller's AWS calls as a proxy, and its Kubernetes writes from the API server's audit log.
type meter struct {
	mu        sync.Mutex
	usage     usage
	lastWrite time.Time

	auditPath string
	auditRead int64
}

const controllerUser = "controller"

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
    users: [` + controllerUser + `]
    verbs: [create, update, patch, delete]
`

func newMeter(dir string) (*meter, error) {
	m := &meter{auditPath: filepath.Join(dir, "audit.log"), usage: usage{awsCalls: counts{}, kubernetesWrites: counts{}}}
	return m, os.WriteFile(m.auditPath+".policy", []byte(auditPolicy), 0o600)
}

func (m *meter) audit(environment *envtest.Environment) {
	environment.ControlPlane.GetAPIServer().Configure().
		Set("audit-policy-file", m.auditPath+".policy").Set("audit-log-path", m.auditPath).Set("audit-log-maxsize", "10000")
}

func (m *meter) proxy(aws http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		call := awsfake.Identify(req)
		m.mu.Lock()
		m.usage.awsCalls[call.Action]++
		if call.Write {
			m.usage.awsWrites++
			m.lastWrite = time.Now()
		}
		m.mu.Unlock()
		aws.ServeHTTP(w, req)
	})
}

// readAudit counts the complete lines that the audit log has gained. Refused writes count too.
func (m *meter) readAudit() error {
	file, err := os.Open(m.auditPath)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(m.auditRead, io.SeekStart); err != nil {
		return err
	}
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		var event struct {
			Verb           string
			StageTimestamp time.Time
			ObjectRef      struct{ Resource, Subresource string }
		}
		if err := errors.Join(err, json.Unmarshal(line, &event)); err != nil {
			return err
		}
		m.auditRead += int64(len(line))
		m.usage.kubernetesWrites[event.Verb+" "+path.Join(event.ObjectRef.Resource, event.ObjectRef.Subresource)]++
		if event.StageTimestamp.After(m.lastWrite) {
			m.lastWrite = event.StageTimestamp
		}
	}
}

// quietFor returns an error unless the controller has written nothing, anywhere, for that long.
func (m *meter) quietFor(d time.Duration) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.readAudit(); err != nil {
		return err
	}
	if time.Since(m.lastWrite) < d {
		return fmt.Errorf("the controller is still writing: %v, %v", m.usage.awsCalls, m.usage.kubernetesWrites)
	}
	return nil
}

func (m *meter) wroteSince(t time.Time) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.lastWrite.After(t)
}

// take returns the usage since the last take.
func (m *meter) take() (usage, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	err := m.readAudit()
	taken := m.usage
	m.usage = usage{awsCalls: counts{}, kubernetesWrites: counts{}}
	return taken, err
}

// memoryMiB reads a figure from Linux's status of a process. Elsewhere it gives zero.
func memoryMiB(pid int, field string) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if match := regexp.MustCompile(field + `:\s*(\d+) kB`).FindSubmatch(status); match != nil {
		kiB, _ := strconv.Atoi(string(match[1]))
		return kiB / 1024
	}
	return 0
}

func (c counts) String() string {
	var parts []string
	for _, action := range slices.Sorted(maps.Keys(c)) {
		parts = append(parts, fmt.Sprintf("%s %d", action, c[action]))
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}
