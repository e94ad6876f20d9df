// Package pool holds the plain values that pass between the steps of a reconcile:
//
//	objects ─ translate ─▶ Desired ─┐
//	                                ├─ decide ─▶ Plan ─ execute ─▶ AWS
//	AWS ───── observe ───▶ Observed ┘             └──── rehearse ─▶ berth plan, dry run
//
// Each step is a package below this one.
package pool
