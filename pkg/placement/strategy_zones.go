package placement

// poolZones selects the cluster's subnets in the pool's own zones.
type poolZones struct{ inRequestedZones }

func (poolZones) name() Strategy         { return PoolZones }
func (poolZones) applies(r Request) bool { return len(r.Zones) > 0 }

// failureDomains selects the cluster's subnets in the MachinePool's failure domains.
type failureDomains struct{ inRequestedZones }

func (failureDomains) name() Strategy         { return FailureDomains }
func (failureDomains) applies(r Request) bool { return len(r.FailureDomains) > 0 }

// inRequestedZones is what the two share: they differ only in where the zones come from.
type inRequestedZones struct{}

func (inRequestedZones) defaultType() SubnetType { return AnyType }

func (inRequestedZones) selectFrom(p *placing) *Failure {
	if failure := p.keepClusterSubnets(); failure != nil {
		return failure
	}
	if failure := p.intersect(); failure != nil {
		return failure
	}
	return p.requireEveryZone()
}
