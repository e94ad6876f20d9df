package placement

// clusterDefault selects the cluster's subnets in all its ordinary zones.
type clusterDefault struct{}

func (clusterDefault) name() Strategy          { return ClusterDefault }
func (clusterDefault) applies(Request) bool    { return true }
func (clusterDefault) defaultType() SubnetType { return Private }

func (clusterDefault) selectFrom(p *placing) *Failure {
	if failure := p.keepClusterSubnets(); failure != nil {
		return failure
	}
	for c := range p.kept() {
		if c.Edge {
			c.verdict = verdict{EdgeSubnet, "it is in a Local Zone, Wavelength Zone or Outpost, which a pool must ask for"}
		}
	}
	return p.intersect()
}
