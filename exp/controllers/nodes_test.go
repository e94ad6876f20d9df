package controllers

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAKubeconfigMustHoldItsCredentials(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"apiVersion": "v1", "kind": "NodeList", "items": [{}]}`)
	}))
	defer server.Close()
	const layout = `{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}],
		clusters: [{name: c, cluster: {server: %q, %s}}], users: [{name: u, user: {%s}}]}`
	for _, test := range []struct{ name, cluster, user, refusal string }{
		{name: "a token", user: "token: secret"},
		{name: "a plugin", user: "exec: {command: no-such-program}", refusal: "a plugin or a file"},
		{name: "a token file", user: "tokenFile: no-such-file", refusal: "a plugin or a file"},
		{name: "a key file", user: "client-key: no-such-file", refusal: "a plugin or a file"},
		{name: "a file of authorities", cluster: "certificate-authority: no-such-file", refusal: "a plugin or a file"},
		{name: "bad YAML", user: "token: [secret", refusal: "does not parse"},
	} {
		t.Run(test.name, func(t *testing.T) {
			nodes, err := listNodes(t.Context(), fmt.Appendf(nil, layout, server.URL, test.cluster, test.user))
			switch {
			case test.refusal == "" && (err != nil || len(nodes) != 1):
				t.Errorf("got %d Nodes and %v", len(nodes), err)
			case test.refusal != "" && (err == nil || !strings.Contains(err.Error(), test.refusal) || strings.Contains(err.Error(), "secret")):
				t.Errorf("got %v, want a refusal with %q", err, test.refusal)
			}
		})
	}
}
