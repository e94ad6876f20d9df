package fleet

import (
	"context"
	"fmt"
	"time"

	infrav1 "github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/cli/impossible"
	"github.com/cluster-api-berth/berth/internal/pool"
)

// Retry annotates a pool so that what has failed is tried again.
func (s Source) Retry(ctx context.Context, name string, now time.Time, dryRun bool) (Requests, error) {
	p, err := s.Pool(ctx, name)
	if err != nil {
		return nil, err
	}
	request := Request{Pool: p, key: infrav1.RetryAnnotation, value: now.UTC().Format(time.RFC3339), retries: p.failures()}
	if len(request.retries) == 0 && p.berths() {
		return nil, impossible.Errorf("%s has no failed rollout, move, upgrade or image to try again; see `berth status %[1]s`", p.ID().Key())
	}
	if err := s.send(ctx, request, "", dryRun); err != nil {
		return nil, err
	}
	return Requests{request}, nil
}

// failures names what a retry has the manager try again.
func (p *Pool) failures() []string {
	var failed []string
	if p.hasReason(infrav1.PodsFailingReason) {
		failed = append(failed, "the rollout that failing pods have stopped")
	}
	if p.hasReason(infrav1.MoveFailedReason) {
		failed = append(failed, "the move to a new nodegroup")
	}
	if p.hasReason(infrav1.UpdateFailedReason) && p.Kind == infrav1.AWSManagedMachinePoolKind {
		failed = append(failed, "EKS's update")
	}
	for _, failure := range pool.ImageTrackIn(p.Annotations).Failed {
		if failure.Holds() {
			failed = append(failed, fmt.Sprintf("image %s, in every pool that holds it back", failure.Image))
		}
	}
	return failed
}

func (p *Pool) hasReason(reason infrav1.ConditionReason) bool {
	for _, condition := range p.Status.Conditions {
		if condition.Reason == reason {
			return true
		}
	}
	return false
}
