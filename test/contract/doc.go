// Package contract holds what Berth believes of AWS, as cases that go through the real SDK clients.
// Its tests run them on the stand-in and, with the build tag e2e, on moto. `make conformance` runs
// them on any endpoint, so a case waits for what takes time, and names all it makes after its run.
package contract
