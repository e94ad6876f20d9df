package controllers

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/cloud/view"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
)

// pass is one reconcile of one pool.
type pass struct {
	*reconciler
	id     view.Pool
	memory *memory
	steps  poolSteps
	// Steps change object, which spec and status point into. stored is what the API server has.
	object, stored client.Object
	spec           *v1beta2.PoolSpec
	status         *v1beta2.PoolStatus

	// What was observed.
	read        []input
	machinePool *clusterv1.MachinePool
	cluster     *clusterv1.Cluster
	infra       infrastructure
	owner       ownership.Pool
	aws         *view.Visit

	// What came of it.
	reported map[v1beta2.ConditionType]bool
	failures []error
	// newWarnings become events once the status holds them.
	newWarnings []v1beta2.PlacementWarning
	// again asks for another pass, to see what a write did.
	again bool
	// silent leaves the status to a later pass.
	silent bool
	nextIn time.Duration
	timers map[timer]time.Time
	gauge  poolGauge
}

// errBusy ends a pass whose account has no room for it.
var errBusy = errors.New("the account is busy")

func newPass(r *reconciler, id view.Pool, object client.Object, remembered *memory) *pass {
	p := &pass{reconciler: r, id: id, memory: remembered, object: object, stored: withStatusOf(object, object), reported: map[v1beta2.ConditionType]bool{}}
	p.steps = r.kind.steps(p)
	p.spec, p.status = p.steps.common()
	return p
}

// run returns false if the pass has to wait its turn.
func (p *pass) run(ctx context.Context) bool {
	defer func() {
		p.inputs.keep(p.id, p.read)
		if p.aws != nil {
			p.aws.End()
		}
	}()
	err := p.work(ctx)
	if errors.Is(err, errBusy) {
		return false
	}
	if p.aws == nil {
		p.view.Forget(p.id)
	}
	if !errors.Is(err, errNothingToReport) {
		p.silent = p.silent || errors.Is(err, errAgain)
		p.report(p.kind.condition, err)
	}
	p.publish(ctx)
	return true
}

func (p *pass) work(ctx context.Context) error {
	deleting := !p.object.GetDeletionTimestamp().IsZero()
	if deleting && !controllerutil.ContainsFinalizer(p.object, p.kind.finalizer) {
		p.silent = true
		return errNothingToReport
	}
	if err := p.checkSchema(ctx); err != nil {
		return err
	}
	if err := p.readOwners(ctx); err != nil {
		return err
	}
	if annotations.HasPaused(p.object) || p.cluster != nil && annotations.IsPaused(p.cluster, p.object) {
		p.setCondition(v1beta2.PausedCondition, metav1.ConditionTrue, v1beta2.PausedReason, "The pool or its Cluster is paused")
		return errNothingToReport
	}
	p.setCondition(v1beta2.PausedCondition, metav1.ConditionFalse, v1beta2.NotPausedReason, "")
	if deleting {
		return p.finalize(ctx)
	}
	if err := p.awaitOwners(); err != nil {
		return err
	}
	if err := p.readInfrastructure(ctx); err != nil {
		return err
	}
	if err := p.awaitInfrastructure(); err != nil {
		return err
	}
	if err := p.connect(ctx); err != nil {
		return err
	}
	return p.steps.apply(ctx)
}

// finalize lets the pool go only when AWS shows nothing of it, and late enough
// for a resource that was made just before the deletion to have shown.
func (p *pass) finalize(ctx context.Context) error {
	settled := p.lasted(deletionTimer, p.settle)
	err := p.readInfrastructure(ctx)
	if err == nil {
		err = p.connect(ctx)
	}
	if cause, ok := errors.AsType[*obstacle](err); ok {
		return blocked(v1beta2.DeletionBlockedReason, "Berth cannot reach the pool's AWS resources: %s. Restore that, or delete them yourself and remove the finalizer %s",
			cause.message, p.kind.finalizer)
	}
	if err == nil {
		err = p.steps.remove(ctx, false)
	}
	if err != nil {
		return err
	}
	if !settled {
		return waiting(v1beta2.DeletingReason, "Confirming that nothing is left in AWS")
	}
	if err := p.steps.remove(ctx, true); err != nil {
		return err
	}
	controllerutil.RemoveFinalizer(p.object, p.kind.finalizer)
	p.silent = true
	if err := p.saveSpec(ctx); err != nil {
		return err
	}
	return errNothingToReport
}

// wrote logs a change to AWS, and asks for a pass that reads its effect.
func (p *pass) wrote(ctx context.Context, what string, err error) error {
	if err == nil {
		log.FromContext(ctx).Info(what)
	}
	p.again = true
	return err
}

// timer names a state that matters only once it has lasted.
type timer string

const (
	deletionTimer     timer = "deletion"
	ownerTimer        timer = "owner"
	ledgerTimer       timer = "ledger"
	shortfallTimer    timer = "shortfall"
	leftoverTimer     timer = "leftovers of a refresh"
	successorTimer    timer = "successor"
	deleteFailedTimer timer = "failed deletion"
)

// lasted says whether every pass for so long has asked about the timer. If not,
// it arranges one for that time.
func (p *pass) lasted(name timer, duration time.Duration) bool {
	since, running := p.memory.since[name]
	if !running {
		since = p.clock.Now()
	}
	if p.timers == nil {
		p.timers = map[timer]time.Time{}
	}
	p.timers[name] = since
	left := duration - p.clock.Since(since)
	if left > 0 {
		p.returnIn(left)
	}
	return left <= 0
}

// returnIn asks for a pass after that time at the latest.
func (p *pass) returnIn(wait time.Duration) {
	if p.nextIn == 0 || wait < p.nextIn {
		p.nextIn = wait
	}
}
