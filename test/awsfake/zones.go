package awsfake

import (
	"net/http"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/arczonalshift"
	arctypes "github.com/aws/aws-sdk-go-v2/service/arczonalshift/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
)

func (r *Region) zoneID(name string) *string {
	return r.zones[slices.IndexFunc(r.zones, func(zone ec2types.AvailabilityZone) bool { return *zone.ZoneName == name })].ZoneId
}

// AddReservation adds a capacity reservation in a zone, and returns its id. Launches into it fail in any other zone.
func (r *Region) AddReservation(zone string) string {
	defer r.change()()
	id := r.cloud.newID("cr")
	r.reservations = append(r.reservations, ec2types.CapacityReservation{CapacityReservationId: &id, AvailabilityZone: &zone, AvailabilityZoneId: r.zoneID(zone)})
	return id
}

func (r *Region) describeCapacityReservations(in *ec2.DescribeCapacityReservationsInput) (*ec2.DescribeCapacityReservationsOutput, *Error) {
	items, token, err := listing[ec2types.CapacityReservation]{
		id: func(c ec2types.CapacityReservation) string { return *c.CapacityReservationId }, notFoundCode: "InvalidCapacityReservationId.NotFound", paging: ec2Paging(1, 1000, 0),
	}.list(r.cloud, r.reservations, in.CapacityReservationIds, in.Filters, in.MaxResults, in.NextToken)
	return &ec2.DescribeCapacityReservationsOutput{CapacityReservations: items, NextToken: token}, err
}

// reservedElsewhere says that a template's reservation is in another zone.
func (r *Region) reservedElsewhere(data *ec2types.ResponseLaunchTemplateData, zone string) bool {
	id := val(val(val(data.CapacityReservationSpecification).CapacityReservationTarget).CapacityReservationId)
	return slices.ContainsFunc(r.reservations, func(c ec2types.CapacityReservation) bool {
		return *c.CapacityReservationId == id && *c.AvailabilityZone != zone
	})
}

// EnableZonalShift turns zonal shift on for an EKS cluster.
func (r *Region) EnableZonalShift(cluster string) {
	defer r.change()()
	r.clusters[cluster].ZonalShiftConfig = &ekstypes.ZonalShiftConfigResponse{Enabled: new(true)}
}

// ShiftAwayFrom shifts every resource that allows it away from a zone. An empty name ends the shift. Launches go on as before.
func (r *Region) ShiftAwayFrom(zone string) {
	defer r.change()()
	r.shiftedZone = zone
}

func (r *Region) getManagedResource(in *arczonalshift.GetManagedResourceInput) (*arczonalshift.GetManagedResourceOutput, *Error) {
	managed := slices.ContainsFunc(r.AllGroups, func(g *group) bool {
		return *g.AutoScalingGroupARN == val(in.ResourceIdentifier) && val(val(g.AvailabilityZoneImpairmentPolicy).ZonalShiftEnabled)
	})
	for _, cluster := range r.clusters {
		managed = managed || *cluster.Arn == val(in.ResourceIdentifier) && cluster.ZonalShiftConfig != nil
	}
	if !managed {
		return nil, refuseWith(http.StatusNotFound, "ResourceNotFoundException", "No managed resource has the identifier %s", val(in.ResourceIdentifier))
	}
	output := &arczonalshift.GetManagedResourceOutput{Arn: in.ResourceIdentifier}
	if r.shiftedZone != "" {
		output.ZonalShifts = []arctypes.ZonalShiftInResource{{AwayFrom: r.zoneID(r.shiftedZone), AppliedStatus: arctypes.AppliedStatusApplied}}
	}
	return output, nil
}
