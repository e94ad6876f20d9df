package workload

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/internal/pool"
)

const (
	requestTimeout = 10 * time.Second
	listTimeout    = 2 * time.Minute
	nodegroupLabel = "eks.amazonaws.com/nodegroup"
	byOwner        = "owner"
)

// link is a client for a cluster, and a cache of its Nodes.
type link struct {
	client client.Client
	cache  toolscache.Indexer
}

// cachedNode is all that is kept of a Node.
type cachedNode struct {
	metav1.ObjectMeta
	providerID string
	facts      pool.Node
}

func restConfig(kubeconfig []byte) (*rest.Config, error) {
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
	if len(loaded.Clusters) == 0 {
		return nil, errors.New("the kubeconfig names no cluster")
	}
	config, err := clientcmd.NewDefaultClientConfig(*loaded, nil).ClientConfig()
	if err == nil {
		config.UserAgent, config.QPS, config.Burst = "berth", 50, 100
	}
	return config, err
}

// The few kinds that a drain needs are mapped here, which spares a discovery of each cluster.
var scheme, mapper = func() (*runtime.Scheme, meta.RESTMapper) {
	scheme, mapper := runtime.NewScheme(), meta.NewDefaultRESTMapper(nil)
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, appsv1.AddToScheme, policyv1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		panic(err)
	}
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Node"), meta.RESTScopeRoot)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Namespace"), meta.RESTScopeRoot)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("PersistentVolume"), meta.RESTScopeRoot)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Pod"), meta.RESTScopeNamespace)
	mapper.Add(appsv1.SchemeGroupVersion.WithKind("DaemonSet"), meta.RESTScopeNamespace)
	mapper.Add(policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget"), meta.RESTScopeNamespace)
	return scheme, mapper
}()

// open returns once the Nodes are listed. They are watched until ctx ends.
func open(ctx context.Context, kubeconfig []byte, changed func(*cachedNode)) (*link, error) {
	config, err := restConfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	watching := rest.CopyConfig(config)
	watching.ContentType = runtime.ContentTypeProtobuf
	watcher, err := corev1client.NewForConfig(watching)
	if err != nil {
		return nil, err
	}
	l := &link{}
	config.Timeout = requestTimeout
	if l.client, err = client.New(config, client.Options{Scheme: scheme, Mapper: mapper}); err != nil {
		return nil, err
	}
	if err := l.check(ctx); err != nil {
		return nil, err
	}

	tell := func(object any) {
		if gone, missed := object.(toolscache.DeletedFinalStateUnknown); missed {
			object = gone.Obj
		}
		if node, ok := object.(*cachedNode); ok {
			changed(node)
		}
	}
	store, informer := toolscache.NewInformerWithOptions(toolscache.InformerOptions{
		ListerWatcher: toolscache.NewListWatchFromClient(watcher.RESTClient(), "nodes", "", fields.Everything()), ObjectType: &corev1.Node{}, Transform: slim,
		Indexers: toolscache.Indexers{byOwner: func(object any) ([]string, error) {
			node := object.(*cachedNode)
			return []string{node.providerID, node.facts.Nodegroup}, nil
		}},
		Handler: toolscache.ResourceEventHandlerFuncs{AddFunc: tell, DeleteFunc: tell, UpdateFunc: func(before, after any) {
			if a, b := before.(*cachedNode), after.(*cachedNode); a.facts != b.facts || a.providerID != b.providerID {
				tell(after)
			}
		}},
	})
	l.cache = store.(toolscache.Indexer)
	go informer.RunWithContext(ctx)
	listing, stop := context.WithTimeout(ctx, listTimeout)
	defer stop()
	if !toolscache.WaitForCacheSync(listing.Done(), informer.HasSynced) {
		return nil, errors.New("the cluster does not list its Nodes")
	}
	return l, nil
}

func slim(object any) (any, error) {
	node, whole := object.(*corev1.Node)
	if !whole {
		return object, nil
	}
	return &cachedNode{ObjectMeta: metav1.ObjectMeta{Name: node.Name, ResourceVersion: node.ResourceVersion}, providerID: node.Spec.ProviderID, facts: factsOf(node)}, nil
}

func factsOf(node *corev1.Node) pool.Node {
	_, deleteFirst := node.Annotations[clusterv1.DeleteMachineAnnotation]
	facts := pool.Node{
		Name: node.Name, Version: node.Status.NodeInfo.KubeletVersion, Nodegroup: node.Labels[nodegroupLabel],
		Volumes: len(node.Status.VolumesAttached), DeleteFirst: deleteFirst,
	}
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			facts.Ready, facts.Unreachable = condition.Status == corev1.ConditionTrue, condition.Status == corev1.ConditionUnknown
		}
	}
	if since, _, _ := strings.Cut(node.Annotations[DrainingAnnotation], " "); node.Spec.Unschedulable {
		facts.DrainingSince, _ = time.Parse(time.RFC3339, since) // Without a time, the cordon is not Berth's.
	}
	return facts
}

// ListNodes reads a cluster's Nodes once, and returns them by provider id.
func ListNodes(ctx context.Context, kubeconfig []byte) (map[string]pool.Node, error) {
	config, err := restConfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	config.Timeout = requestTimeout
	reader, err := client.New(config, client.Options{Scheme: scheme, Mapper: mapper})
	if err != nil {
		return nil, err
	}
	var list corev1.NodeList
	if err := reader.List(ctx, &list); err != nil {
		return nil, err
	}
	nodes := map[string]pool.Node{}
	for i := range list.Items {
		nodes[list.Items[i].Spec.ProviderID] = factsOf(&list.Items[i])
	}
	return nodes, nil
}

func (l *link) check(ctx context.Context) error {
	return l.client.List(ctx, &corev1.NodeList{}, client.Limit(1))
}

// find returns the Nodes that have one of the provider ids or nodegroups, by provider id.
func (l *link) find(keys []string) map[string]pool.Node {
	nodes := map[string]pool.Node{}
	for _, key := range keys {
		found, _ := l.cache.ByIndex(byOwner, key) // It fails only for an unknown index.
		for _, object := range found {
			node := object.(*cachedNode)
			nodes[node.providerID] = node.facts
		}
	}
	return nodes
}
