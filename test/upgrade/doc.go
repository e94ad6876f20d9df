// Package upgrade runs today's manager on what an earlier release stored.
//
// Each folder in testdata is named after a release, and was recorded once from that release's
// manager: objects.yaml has the Kubernetes objects, and aws.json is awsfake's Region.Save. Never edit
// a record to make the test pass.
package upgrade
