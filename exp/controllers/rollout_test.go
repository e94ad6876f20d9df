package controllers_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/test/awsfake"
	"github.com/cluster-api-berth/berth/test/stack"
)

var slowRefresh = setting{timing: awsfake.Timing{Refresh: time.Hour}}

// awaitRefreshes takes the states of the group's refreshes, newest first.
func (w *world) awaitRefreshes(want ...string) {
	w.Helper()
	w.eventually(func() error {
		var states []string
		for _, refresh := range w.region.Refreshes("workers") {
			states = append(states, string(refresh.Status))
		}
		return differs("refreshes", states, want)
	})
}

func (w *world) runningGroup(replicas int32) *v1beta2.AWSMachinePool {
	w.Helper()
	pool := stack.NewPool("workers")
	w.add(pool, replicas)
	w.awaitMembers(pool, int(replicas))
	w.forgetCalls()
	return pool
}

const newImage = `{"spec": {"awsLaunchTemplate": {"ami": {"id": "` + awsfake.OtherImage + `"}}}}`

func TestJoinTokenReplacesNoNode(t *testing.T) {
	w := newWorld(t, slowRefresh)
	pool := w.runningGroup(2)
	w.setBootstrapData(pool, "cloud-config", "token 2")
	w.awaitUserData("workers", "token 2")
	w.wantWrites("CreateLaunchTemplateVersion")

	w.patch(pool, newImage)
	w.awaitRefreshes("InProgress")
	w.forgetCalls()
	w.setBootstrapData(pool, "cloud-config", "token 3")
	w.awaitUserData("workers", "token 3")
	w.wantWrites("CreateLaunchTemplateVersion")

	w.cloud.Advance(2 * time.Hour)
	w.await(pool, v1beta2.InstanceRefreshStartedCondition, v1beta2.UpToDateReason)
	w.awaitRefreshes("Successful")
	for _, instance := range w.region.Instances() {
		w.must(differs("version", instance.TemplateVersion, 4))
	}
}

func TestNewerChangeCancelsTheStaleRefresh(t *testing.T) {
	w := newWorld(t, slowRefresh)
	pool := w.runningGroup(2)
	w.patch(pool, `{"spec": {"refreshPreferences": {"minHealthyPercentage": 50, "maxHealthyPercentage": 150, "instanceWarmup": 7}}}`)
	w.wantWrites()
	w.patch(pool, newImage)
	w.awaitRefreshes("InProgress")
	preferences := w.region.Refreshes("workers")[0].Preferences
	w.must(differs("preferences", fmt.Sprint(*preferences.MinHealthyPercentage, *preferences.MaxHealthyPercentage, *preferences.InstanceWarmup), "50 150 7"))

	w.must(w.cluster.CreateSecret(t.Context(), "second", map[string][]byte{"value": []byte(w.userData("workers"))}))
	w.patch(w.machinePoolOf(pool), `{"spec": {"template": {"spec": {"bootstrap": {"dataSecretName": "second"}}}}}`)
	w.awaitRefreshes("InProgress", "Cancelled")
	w.cloud.Advance(2 * time.Hour)
	w.await(pool, v1beta2.InstanceRefreshStartedCondition, v1beta2.UpToDateReason)
	w.rest()
	w.awaitRefreshes("Successful", "Cancelled")
}

func TestOwedRefreshSurvivesARestart(t *testing.T) {
	w := newWorld(t, setting{})
	pool := w.runningGroup(2)
	w.refuse(awsfake.AccessDenied, "StartInstanceRefresh")
	w.patch(pool, newImage)
	w.await(pool, v1beta2.ReadyCondition, v1beta2.AWSErrorReason, "StartInstanceRefresh")
	w.stop()
	w.must(w.Client.Status().Patch(t.Context(), pool, stack.MergePatch(`{"status": null}`)))
	w.refuse(awsfake.Fault{})
	w.start()
	w.awaitRefreshes("Successful")
}

func TestFailedRefreshIsReportedAndNotRepeated(t *testing.T) {
	w := newWorld(t, slowRefresh)
	pool := w.runningGroup(2)
	w.patch(pool, newImage)
	w.awaitRefreshes("InProgress")
	w.region.FailRefresh("workers", "Instances are protected from scale in")
	w.await(pool, v1beta2.ReadyCondition, v1beta2.RefreshFailedReason, "protected from scale in")
	w.forgetCalls()
	w.start()
	w.wantWrites()

	w.patch(pool, `{"spec": {"awsLaunchTemplate": {"instanceType": "m5.xlarge"}}}`)
	w.awaitRefreshes("InProgress", "Failed")
}

func TestDisabledRefreshStaysOwed(t *testing.T) {
	w := newWorld(t, setting{})
	pool := w.runningGroup(2)
	w.patch(pool, `{"spec": {"refreshPreferences": {"disable": true}, "awsLaunchTemplate": {"instanceType": "m5.xlarge"}}}`)
	w.await(pool, v1beta2.InstanceRefreshStartedCondition, v1beta2.RefreshDisabledReason, "2 instances")
	w.awaitReady(pool)
	w.wantWrites("CreateLaunchTemplateVersion")
	w.patch(pool, `{"spec": {"refreshPreferences": null}}`)
	w.awaitRefreshes("Successful")
}

func TestDeletedTemplateIsMadeAgainWithoutARefresh(t *testing.T) {
	w := newWorld(t, setting{})
	pool := w.runningGroup(2)
	w.region.DeleteTemplate("workers")
	w.eventually(func() error {
		template := w.region.Template("workers")
		if template == nil {
			return errors.New("there is no template")
		}
		return differs("the group's template", aws.ToString(w.region.Group("workers").LaunchTemplate.LaunchTemplateId), *template.LaunchTemplateId)
	})
	w.wantWrites("CreateLaunchTemplate", "UpdateAutoScalingGroup")

	// Instances of the lost template still count for the next change.
	w.patch(pool, newImage)
	w.awaitRefreshes("Successful")
}

func TestPruningSparesVersionsInUse(t *testing.T) {
	w := newWorld(t, setting{})
	pool := w.runningGroup(1)
	for version := 2; version <= 10; version++ {
		token := fmt.Sprint("token ", version)
		w.setBootstrapData(pool, "cloud-config", token)
		w.awaitUserData("workers", token)
		if version == 3 {
			w.region.ReplaceInstance(w.region.Instances()[0].ID)
			w.awaitMembers(pool, 1)
		}
	}
	w.eventually(func() error {
		var numbers []int64
		for _, version := range w.region.Template("workers").Versions {
			numbers = append(numbers, *version.VersionNumber)
		}
		return differs("versions", numbers, []int64{1, 3, 8, 9, 10})
	})
}

func TestVersionNumberHoldsTheGroup(t *testing.T) {
	w := newWorld(t, setting{})
	pool := w.runningGroup(1)
	w.patch(pool, `{"spec": {"awsLaunchTemplate": {"versionNumber": 7}}}`)
	w.await(pool, v1beta2.ReadyCondition, v1beta2.InvalidSpecReason, "no version 7")
	w.patch(pool, `{"spec": {"awsLaunchTemplate": {"versionNumber": 1, "instanceType": "m5.xlarge"}}}`)
	w.await(pool, v1beta2.LaunchTemplateReadyCondition, v1beta2.ReadyReason, "holds the pool on version 1")
	w.wantWrites("CreateLaunchTemplateVersion", "UpdateAutoScalingGroup")
	w.patch(pool, `{"spec": {"awsLaunchTemplate": {"versionNumber": 2}}}`)
	w.awaitRefreshes("Successful")
	w.must(differs("instance type", w.region.Instances()[0].Type, "m5.xlarge"))
}
