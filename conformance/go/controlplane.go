package main

// The work that needs no kubelet, and so prints the same on Kubernetes.

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	policyv1beta1 "k8s.io/api/policy/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

func (c client) limitedAccount(ctx context.Context) {
	accounts := c.CoreV1().ServiceAccounts(namespace)
	config := rest.AnonymousClientConfig(c.config)
	config.BearerToken = must(accounts.CreateToken(ctx, "scheduler", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})).Status.Token
	limited := kubernetes.NewForConfigOrDie(config)
	jobs := limited.BatchV1().Jobs(namespace)
	report("absent job", refusal(jobs.Get(ctx, "nightly", metav1.GetOptions{})))
	report("created job", *must(jobs.Create(ctx, newJob("nightly", "true"), metav1.CreateOptions{})).Spec.BackoffLimit)
	report("job's pods", refusal(limited.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})))
	check(jobs.Delete(ctx, "nightly", metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}))
	report("absent job", refusal(jobs.Get(ctx, "nightly", metav1.GetOptions{})))
}

func (c client) kindInTwoGroups(ctx context.Context) {
	role := manifest(`
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: reader}
rules: [{apiGroups: [batch], resources: [jobs], verbs: [get]}]`)
	mapper := restmapper.NewDiscoveryRESTMapper(must(restmapper.GetAPIGroupResources(c.Discovery())))
	report("kinds of clusterroles", must(mapper.KindsFor(schema.GroupVersionResource{Resource: "clusterroles"})))
	resource := must(mapper.RESTMapping(role.GroupVersionKind().GroupKind())).Resource
	untyped := dynamic.NewForConfigOrDie(c.config)
	must(untyped.Resource(resource).Apply(ctx, "reader", role, metav1.ApplyOptions{FieldManager: "ann"}))
	report("ClusterRole in rbac", must(c.RbacV1().ClusterRoles().Get(ctx, "reader", metav1.GetOptions{})).Rules[0].Verbs)
	resource.Group = "authorization.openshift.io"
	report("ClusterRole in openshift", refusal(untyped.Resource(resource).Get(ctx, "reader", metav1.GetOptions{})))
}

func (c client) patches(ctx context.Context) {
	deployments := c.AppsV1().Deployments(namespace)
	must(deployments.Create(ctx, newDeployment("patched"), metav1.CreateOptions{}))
	patch := func(kind types.PatchType, text string) {
		var images []string
		for _, container := range must(deployments.Patch(ctx, "patched", kind, []byte(text), metav1.PatchOptions{})).Spec.Template.Spec.Containers {
			images = append(images, container.Image)
		}
		report(string(kind), images)
	}
	patch(types.StrategicMergePatchType, `{"spec": {"template": {"spec": {"containers": [{"name": "proxy", "image": "proxy:2"}]}}}}`)
	patch(types.JSONPatchType, `[{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "app:2"}]`)
	patch(types.MergePatchType, `{"spec": {"template": {"spec": {"containers": [{"name": "proxy", "image": "proxy:3"}]}}}}`)
	invalid := []byte(`{"spec": {"replicas": -1}}`)
	report("invalid patch", refusal(deployments.Patch(ctx, "patched", types.MergePatchType, invalid, metav1.PatchOptions{})))
}

func (c client) serverSideApply(ctx context.Context) {
	apply := func(manager, mode string, force bool) (*corev1.ConfigMap, error) {
		wanted := applycorev1.ConfigMap("applied", namespace).WithLabels(named("applied").Labels).WithData(map[string]string{"mode": mode})
		return c.CoreV1().ConfigMaps(namespace).Apply(ctx, wanted, metav1.ApplyOptions{FieldManager: manager, Force: force})
	}
	must(apply("ann", "slow", false))
	report("conflicting apply", refusal(apply("bob", "fast", false)))
	forced := must(apply("bob", "fast", true))
	for _, manager := range []string{"ann", "bob"} {
		owned := must(applycorev1.ExtractConfigMap(forced, manager))
		report("field manager", manager, owned.Labels, owned.Data)
	}
}

func (c client) customResource(ctx context.Context) {
	resource := schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "spools"}
	spools := dynamic.NewForConfigOrDie(c.config).Resource(resource).Namespace(namespace)
	spool := must(spools.Create(ctx, manifest(`
apiVersion: example.com/v1
kind: Spool
metadata: {name: silk, finalizers: [example.com/unwind]}`), metav1.CreateOptions{}))
	spool.Object["status"] = map[string]any{"phase": "Wound"}
	wound := must(spools.UpdateStatus(ctx, spool, metav1.UpdateOptions{}))
	report("custom resource", wound.Object["spec"], wound.Object["status"])
	report("stale update", refusal(spools.Update(ctx, spool, metav1.UpdateOptions{})))
	check(spools.Delete(ctx, "silk", metav1.DeleteOptions{}))
	held := must(spools.Get(ctx, "silk", metav1.GetOptions{}))
	report("held by finalizer", held.GetDeletionTimestamp() != nil)
	held.SetFinalizers(nil)
	must(spools.Update(ctx, held, metav1.UpdateOptions{}))
	report("finalized", refusal(spools.Get(ctx, "silk", metav1.GetOptions{})))
}

func (c client) watch(ctx context.Context) {
	configMaps := c.CoreV1().ConfigMaps(namespace)
	options := metav1.ListOptions{LabelSelector: "app=watched"}
	options.ResourceVersion = must(configMaps.List(ctx, options)).ResourceVersion
	events := must(configMaps.Watch(ctx, options)).ResultChan()
	must(configMaps.Create(ctx, newConfigMap("watched", "slow"), metav1.CreateOptions{}))
	c.changeAndDelete(ctx, "watched")
	for range 3 {
		event := <-events
		report("watch", event.Type, event.Object.(*corev1.ConfigMap).Data)
	}
}

func (c client) informer(ctx context.Context) {
	must(c.CoreV1().ConfigMaps(namespace).Create(ctx, newConfigMap("cached", "slow"), metav1.CreateOptions{}))
	narrow := informers.WithTweakListOptions(func(options *metav1.ListOptions) { options.LabelSelector = "app=cached" })
	factory := informers.NewSharedInformerFactoryWithOptions(c, 0, narrow)
	informer, heard := factory.Core().V1().ConfigMaps().Informer(), make(chan string, 3)
	data := func(object any) map[string]string { return object.(*corev1.ConfigMap).Data }
	must(informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { heard <- fmt.Sprint("added ", data(object)) },
		UpdateFunc: func(old, object any) { heard <- fmt.Sprint("updated ", data(old), " to ", data(object)) },
		DeleteFunc: func(object any) { heard <- fmt.Sprint("deleted ", data(object)) },
	}))
	factory.Start(ctx.Done())
	report("informer has synced", cache.WaitForCacheSync(ctx.Done(), informer.HasSynced))
	c.changeAndDelete(ctx, "cached")
	for range 3 {
		reportNext(ctx, "informer", heard)
	}
	report("informer's cache", informer.GetStore().ListKeys())
}

func (c client) changeAndDelete(ctx context.Context, name string) {
	configMaps := c.CoreV1().ConfigMaps(namespace)
	must(configMaps.Update(ctx, newConfigMap(name, "fast"), metav1.UpdateOptions{}))
	check(configMaps.Delete(ctx, name, metav1.DeleteOptions{}))
}

func (c client) scaleAndWait(ctx context.Context) {
	deployments := c.AppsV1().Deployments(namespace)
	must(deployments.Create(ctx, newDeployment("scaled"), metav1.CreateOptions{}))
	wanted := &autoscalingv1.Scale{ObjectMeta: named("scaled"), Spec: autoscalingv1.ScaleSpec{Replicas: 3}}
	report("scaled", must(deployments.UpdateScale(ctx, "scaled", wanted, metav1.UpdateOptions{})).Spec.Replicas)
	await(ctx, c.AppsV1().RESTClient(), "deployments", &appsv1.Deployment{}, "scaled", func(it *appsv1.Deployment) bool {
		return it.Status.Replicas == 3
	})
	report("scale", must(deployments.GetScale(ctx, "scaled", metav1.GetOptions{})).Status)
	check(deployments.Delete(ctx, "scaled", metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)}))
	check(wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		_, err := deployments.Get(ctx, "scaled", metav1.GetOptions{})
		return apierrors.IsNotFound(err), nil
	}))
	report("pods after deletion", len(must(c.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: "app=scaled"})).Items))
}

func (c client) leaderElection(ctx context.Context) {
	heard := make(chan string, 3)
	term, resign := context.WithCancel(ctx)
	go c.campaign(term, "ann", heard)
	reportNext(ctx, "election", heard)
	go c.campaign(ctx, "bob", heard)
	reportNext(ctx, "election", heard)
	resign()
	reportNext(ctx, "election", heard)
	lease := must(c.CoordinationV1().Leases(namespace).Get(ctx, "leader", metav1.GetOptions{}))
	report("lease's holder", *lease.Spec.HolderIdentity)
}

func (c client) campaign(ctx context.Context, name string, heard chan<- string) {
	identity := resourcelock.ResourceLockConfig{Identity: name}
	leaderelection.RunOrDie(ctx, leaderelection.LeaderElectionConfig{
		Lock:            &resourcelock.LeaseLock{LeaseMeta: named("leader"), Client: c.CoordinationV1(), LockConfig: identity},
		LeaseDuration:   30 * time.Second,
		RenewDeadline:   20 * time.Second,
		RetryPeriod:     200 * time.Millisecond,
		ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(context.Context) { heard <- name + " leads" },
			OnStoppedLeading: func() {},
			OnNewLeader: func(leader string) {
				if leader != "" && leader != name {
					heard <- name + " follows " + leader
				}
			},
		},
	})
}

func (c client) eviction(ctx context.Context) {
	pods, budgets := c.CoreV1().Pods(namespace), c.PolicyV1().PodDisruptionBudgets(namespace)
	pod := must(pods.Create(ctx, newPod("guarded", "true"), metav1.CreateOptions{}))
	// No budget guards a pod that is pending.
	pod.Status.Phase = corev1.PodRunning
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	must(pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{}))
	spec := policyv1.PodDisruptionBudgetSpec{Selector: selecting("guarded"), MinAvailable: new(intstr.FromInt32(1))}
	budget := must(budgets.Create(ctx, &policyv1.PodDisruptionBudget{ObjectMeta: named("guarded"), Spec: spec}, metav1.CreateOptions{}))
	await(ctx, c.PolicyV1().RESTClient(), "poddisruptionbudgets", budget, "guarded", func(it *policyv1.PodDisruptionBudget) bool {
		return it.Status.CurrentHealthy == 1
	})
	report("eviction under a budget", refusal(pod, pods.EvictV1(ctx, &policyv1.Eviction{ObjectMeta: named("guarded")})))
	check(budgets.Delete(ctx, "guarded", metav1.DeleteOptions{}))
	check(pods.EvictV1beta1(ctx, &policyv1beta1.Eviction{ObjectMeta: named("guarded")}))
	report("evicted pod", refusal(pods.Get(ctx, "guarded", metav1.GetOptions{})))
}

func manifest(text string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	check(yaml.Unmarshal([]byte(text), &object.Object))
	return object
}
