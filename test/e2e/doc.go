// Package e2e tests the built berth binary with the real programs around it. Run it with `make e2e`.
package e2e
