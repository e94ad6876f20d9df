package workload

import (
	"fmt"
	"strings"
	"testing"
)

func TestAKubeconfigMustHoldItsCredentials(t *testing.T) {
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
			config, err := restConfig(fmt.Appendf(nil, layout, "https://127.0.0.1:1", test.cluster, test.user))
			switch {
			case test.refusal == "" && (err != nil || config.BearerToken != "secret"):
				t.Errorf("got %v and %v", config, err)
			case test.refusal != "" && (err == nil || !strings.Contains(err.Error(), test.refusal) || strings.Contains(err.Error(), "secret")):
				t.Errorf("got %v, want a refusal with %q", err, test.refusal)
			}
		})
	}
}
