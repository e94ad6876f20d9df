// Package awsfake is a strict, stateful stand-in for the parts of AWS that Berth calls. It sits
// beneath the real SDK clients, so their paginators, retries and credential caches all run.
//
//	cloud := awsfake.New(awsfake.Options{})
//	region := cloud.Default()
//	network := region.AddNetwork("prod")
//	client := ec2.NewFromConfig(cloud.Config()) // no socket
//
// For another process, serve it with httptest.NewServer(cloud) and pass on Environ(server.URL).
//
// Accounts: a request's access key selects the account, and its signature the region. See
// Account.AddAccessKey, and Account.AddRole for a role that STS can assume.
// A key may do anything until Cloud.Enforce gives it a policy (policy.go, permissions.go).
//
// Time: nothing runs in the background. Each look at a region first plays what has come due on the
// clock, by the durations in Timing. Freeze the clock with Options.Now and move it with Cloud.Advance.
//
// Terminations: terminating lifecycle hooks hold instances (termination.go), and Region.Ends and
// Cloud.OnEnd say when and why each one stopped. Launching hooks are stored, but hold no instance.
//
// Calls and faults: Cloud.Calls is the record, and Cloud.SetHook decides what goes wrong:
//
//	cloud.SetHook(func(call awsfake.Call) awsfake.Fault {
//		if call.LaterPage {
//			return awsfake.Throttle
//		}
//		return awsfake.Fault{}
//	})
//
// A Region's methods seed it (seed.go), act on it from outside (outside.go), falsify its replies
// (lies.go), return copies of what it holds (inspect.go) and save it (saved.go). services.go lists the actions.
//
// The rules come from AWS's API models and guides, and where those are unclear, the stand-in takes
// the reading that is harder on the caller. test/contract runs one suite on it and on moto, and
// test/replay compares it with recorded replies of AWS.
package awsfake
