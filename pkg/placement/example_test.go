package placement_test

import (
	"fmt"

	"github.com/cluster-api-berth/berth/pkg/placement"
)

func Example() {
	network := placement.NewNetwork(placement.Facts{
		VPCID: "vpc-1",
		Declared: []placement.DeclaredSubnet{
			{ID: "subnet-1", Zone: "us-east-1a", Type: placement.Private},
			{ID: "subnet-2", Zone: "us-east-1a", Type: placement.Private},
			{ID: "subnet-3", Zone: "us-east-1b", Type: placement.Private},
		},
		RouteTables: []placement.RouteTable{
			{ID: "rtb-main", VPCID: "vpc-1", Main: true, InternetGateway: true},
			{ID: "rtb-nat", VPCID: "vpc-1", SubnetIDs: []string{"subnet-1", "subnet-3"}},
		},
	})

	decision := placement.Place(network, placement.Request{Zones: []string{"us-east-1a"}, Type: placement.Private})
	fmt.Println(decision.Strategy, decision.SubnetIDs())
	for _, rejection := range decision.Rejected {
		fmt.Printf("%s: %s\n", rejection.SubnetID, rejection.Message)
	}

	decision = placement.Place(network, placement.Request{Zones: []string{"us-east-1"}})
	fmt.Println(decision.Failure.Message)
	// Output:
	// PoolZones [subnet-1]
	// subnet-2: the cluster declares it private, but rtb-main routes it to the internet
	// subnet-3: the pool asks for us-east-1a
	// us-east-1 is a region, not a zone; this cluster has subnets in us-east-1a, us-east-1b
}
