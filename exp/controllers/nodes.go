package controllers

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
)

const nodegroupLabel = "eks.amazonaws.com/nodegroup"

// nodeLister lists the Nodes of the workload cluster that a kubeconfig leads to.
type nodeLister func(ctx context.Context, kubeconfig []byte) ([]corev1.Node, error)

// awaitNodes returns nil once so many of the nodegroup's Nodes are ready. Only a move reads the workload cluster.
func (n *nodegroupPass) awaitNodes(ctx context.Context, nodegroup *member, wanted int) error {
	if wanted == 0 {
		return nil
	}
	n.returnIn(n.PollInterval)
	var secret corev1.Secret
	name := n.owner.Cluster + "-kubeconfig"
	if found, err := n.get(ctx, n.id.Namespace, name, &secret); err != nil {
		return err
	} else if !found {
		return waiting(v1beta2.MovingReason, "Secret %s, with which to see the Nodes of %s, does not exist or lacks the cluster's label", name, nodegroup.Name)
	}
	nodes, err := n.listNodes(ctx, secret.Data[dataKey])
	if err != nil {
		return waiting(v1beta2.MovingReason, "The Nodes of %s cannot be read: %v", nodegroup.Name, err)
	}
	members := map[string]bool{}
	for _, group := range nodegroup.groups {
		for _, instance := range group.Instances {
			members[instance.ProviderID()] = !instance.Leaving
		}
	}
	ready := 0
	for i := range nodes {
		// An earlier nodegroup of this name may have left Nodes, so the label counts only where no group is known.
		isMember := members[nodes[i].Spec.ProviderID] || len(nodegroup.groups) == 0 && nodes[i].Labels[nodegroupLabel] == nodegroup.Name
		if isMember && slices.ContainsFunc(nodes[i].Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		}) {
			ready++
		}
	}
	if ready < wanted {
		return waiting(v1beta2.MovingReason, "%d of the %d Nodes of nodegroup %s are ready", ready, wanted, nodegroup.Name)
	}
	return nil
}

func listNodes(ctx context.Context, kubeconfig []byte) ([]corev1.Node, error) {
	loaded, err := clientcmd.Load(kubeconfig)
	if err != nil {
		// The parser's words could quote a credential.
		return nil, errors.New("the kubeconfig does not parse")
	}
	// Whoever can write the Secret must not get to run programs or read files as the manager.
	reachesOut := slices.ContainsFunc(clientcmd.GetConfigFileReferences(loaded), func(file *string) bool { return *file != "" })
	for _, user := range loaded.AuthInfos {
		reachesOut = reachesOut || user.Exec != nil || user.AuthProvider != nil
	}
	if reachesOut {
		return nil, errors.New("the kubeconfig names a plugin or a file, and must hold its credentials itself")
	}
	config, err := clientcmd.NewDefaultClientConfig(*loaded, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	config.Timeout = 10 * time.Second
	workload, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	list, err := workload.Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}
