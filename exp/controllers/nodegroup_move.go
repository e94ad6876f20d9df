package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/digest"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/eks"
)

// moveFailedTag, on the nodegroup that stays, holds a digest of the subnets that
// a successor failed in, and a word for the cause. It keeps the move from looping.
const moveFailedTag = "berth.cluster.x-k8s.io/move-failed"

const successorPatience = 30 * time.Minute

// move takes the next step towards the pool's subnets, as what EKS shows calls for.
// Its result is that of the condition Placed, where placement itself succeeded.
func (n *nodegroupPass) move(ctx context.Context, plan blueprint, found foundNodegroups) error {
	current, successor := found.roles()
	if len(found.own) == 2 && successor == nil {
		gone := found.own[slices.IndexFunc(found.own, func(m *member) bool { return m != current })]
		err := n.deleteNodegroup(ctx, gone)
		if plan.where.err != nil {
			n.retry(err)
			return errNothingToReport
		}
		return cmp.Or(err, n.failedMove(plan, current), waiting(v1beta2.MovingReason, "EKS is draining and deleting nodegroup %s", gone.Name))
	}
	if plan.where.err != nil {
		return errNothingToReport
	}
	drifted := plan.where.differsFrom(current.SubnetIDs)
	allowed := n.pool.Spec.SubnetChangePolicy == v1beta2.SubnetChangeReplace
	failure := n.failedMove(plan, current)
	if successor != nil && (!drifted || !allowed || failure != nil || plan.where.differsFrom(successor.SubnetIDs)) {
		return cmp.Or(n.retire(ctx, successor, current), failure, waiting(v1beta2.MovingReason, "Removing nodegroup %s, which is no longer wanted", successor.Name))
	}
	if !drifted || !allowed {
		if err := n.tagNodegroup(ctx, current, ownership.DiffTags(current.Tags, nil, []string{moveFailedTag})); err != nil || !drifted {
			return err
		}
		return blocked(v1beta2.SubnetDriftReason, "EKS cannot change the subnets of nodegroup %s, where the rules would %s. Set subnetChangePolicy to Replace to move to a new nodegroup",
			current.Name, plan.where.changeFrom(current.SubnetIDs))
	}
	switch {
	case failure != nil:
		return failure
	case successor != nil:
		return n.handOver(ctx, plan, current, successor)
	}
	return n.startMove(ctx, plan, found, current)
}

func (n *nodegroupPass) startMove(ctx context.Context, plan blueprint, found foundNodegroups, current *member) error {
	name := without(found.names[:], []string{current.Name})[0]
	if slices.Contains(found.taken, name) {
		return blocked(v1beta2.NotOwnedReason, "The move needs the name %s, which a nodegroup of another has", name)
	}
	if current.Status == eks.Creating || current.Status == eks.Updating {
		return waiting(v1beta2.MovingReason, "The move starts when EKS has finished with nodegroup %s", current.Name)
	}
	size, sizeErr := n.wantedSize(current)
	if err := cmp.Or(plan.templateErr, sizeErr); err != nil {
		return err
	}
	if err := n.launch(ctx, plan, name, size, current.Nodegroup); err != nil {
		return err
	}
	n.event(corev1.EventTypeNormal, "SubnetsChanging", fmt.Sprintf("Nodegroup %s will replace the %d nodes of %s, which EKS drains. The change is to %s",
		name, size.Desired, current.Name, plan.where.changeFrom(current.SubnetIDs)))
	return waiting(v1beta2.MovingReason, "EKS is creating nodegroup %s, to take over from %s", name, current.Name)
}

// handOver deletes the old nodegroup once its successor can do its work.
func (n *nodegroupPass) handOver(ctx context.Context, plan blueprint, current, successor *member) error {
	if successor.Status == eks.CreateFailed || successor.Status == eks.Degraded {
		return n.giveUp(ctx, plan, current, string(successor.Status), fmt.Sprintf("Nodegroup %s is %s: %s", successor.Name, successor.Status, inWords(successor.Issues)))
	}
	overdue := n.lasted(successorTimer, successorPatience)
	lack := n.lack(ctx, current, successor)
	switch {
	case lack == nil:
		return cmp.Or(n.retire(ctx, current, successor), waiting(v1beta2.MovingReason, "EKS is draining and deleting nodegroup %s", current.Name))
	case overdue && isObstacle(lack):
		return n.giveUp(ctx, plan, current, "TIMEOUT", fmt.Sprintf("Nodegroup %s was not ready in %.0f minutes. %v", successor.Name, successorPatience.Minutes(), lack))
	}
	return lack
}

// lack brings the successor up to the pool's size, and says what it still lacks.
func (n *nodegroupPass) lack(ctx context.Context, current, successor *member) error {
	if successor.Status != eks.Active {
		return waiting(v1beta2.MovingReason, "EKS is preparing nodegroup %s, to take over from %s", successor.Name, current.Name)
	}
	size, err := n.wantedSize(current)
	if err != nil {
		return err
	}
	if n.autoscaled() {
		// The autoscaler may have found the successor too.
		size.Desired = min(max(size.Desired, successor.desired()), size.Max)
	}
	if config := eks.ConfigFor(&n.pool.Spec, size); !successor.Equal(config) {
		return cmp.Or(n.attempt(ctx, successor, &n.pool.Status.Updates.Successor, digest.Of(config), func() (eks.Update, error) {
			return eks.Configure(ctx, n.aws.EKS, successor.Nodegroup, config)
		}), waiting(v1beta2.MovingReason, "Bringing nodegroup %s up to date", successor.Name))
	}
	n.pool.Status.Updates.Successor = v1beta2.NodegroupUpdate{}
	return n.awaitNodes(ctx, successor, int(size.Desired))
}

// retire deletes one of two nodegroups, after making sure that the other is staying.
func (n *nodegroupPass) retire(ctx context.Context, going, staying *member) error {
	now, err := n.rereadNodegroup(ctx, staying)
	if err != nil || now.Status != staying.Status {
		return cmp.Or(err, errAgain)
	}
	return n.deleteNodegroup(ctx, going)
}

// giveUp notes the failure. The pass that reads the note removes the successor.
func (n *nodegroupPass) giveUp(ctx context.Context, plan blueprint, current *member, cause, words string) error {
	note := map[string]string{moveFailedTag: digest.Of(plan.where.subnetIDs) + " " + cause}
	return cmp.Or(n.tagNodegroup(ctx, current, ownership.DiffTags(current.Tags, note, nil)), moveFailed(current, words))
}

// failedMove returns the obstacle if a move to the wanted subnets has failed.
func (n *nodegroupPass) failedMove(plan blueprint, current *member) error {
	subnets, cause, _ := strings.Cut(current.Tags[moveFailedTag], " ")
	if subnets != digest.Of(plan.where.subnetIDs) {
		return nil
	}
	// Only the status still has EKS's words.
	if earlier := conditionOf(statusOf(n.stored).Conditions, v1beta2.PlacedCondition); earlier != nil && earlier.Reason == v1beta2.MoveFailedReason {
		return blocked(earlier.Reason, "%s", earlier.Message)
	}
	return moveFailed(current, "The new nodegroup ended as "+cause)
}

func moveFailed(current *member, words string) error {
	return blocked(v1beta2.MoveFailedReason, "%s. The pool stays on %s. To try again, set subnetChangePolicy to Report and then to Replace", words, current.Name)
}
