package main

// The life of a pod: it is bound, each of its containers runs once, and it is removed when they have been killed.

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	typed "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
)

type kubelet struct {
	client    kubernetes.Interface
	sandboxes sync.Map // of *sandbox, by its pod's namespace/name
	processes sync.WaitGroup
}

// A sandbox holds the containers of one pod.
type sandbox struct {
	pods typed.PodInterface
	name string
	life context.Context
	kill context.CancelFunc

	mutex      sync.Mutex
	containers []*container
	status     corev1.PodStatus
}

func (k *kubelet) followPods(ctx context.Context) {
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(k.client.CoreV1().RESTClient(), "pods", "", fields.Everything()),
		ObjectType:    &corev1.Pod{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(pod any) { warn(k.sync(ctx, pod.(*corev1.Pod))) },
			UpdateFunc: func(_, pod any) { warn(k.sync(ctx, pod.(*corev1.Pod))) },
			DeleteFunc: func(pod any) { k.forget(must(cache.DeletionHandlingMetaNamespaceKeyFunc(pod))) },
		},
	})
	go informer.RunWithContext(ctx)
}

// sync takes a pod one step on. Each write brings it back for the next.
func (k *kubelet) sync(ctx context.Context, pod *corev1.Pod) error {
	pods, key := k.client.CoreV1().Pods(pod.Namespace), pod.Namespace+"/"+pod.Name
	if pod.DeletionTimestamp != nil {
		k.forget(key)
		options := metav1.NewDeleteOptions(0)
		options.Preconditions = metav1.NewUIDPreconditions(string(pod.UID))
		return pods.Delete(ctx, pod.Name, *options)
	}
	if pod.Spec.NodeName == "" {
		return pods.Bind(ctx, &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Name: nodeName}}, metav1.CreateOptions{})
	}
	found, ok := k.sandboxes.Load(key)
	if !ok {
		made := &sandbox{pods: pods, name: pod.Name}
		made.life, made.kill = context.WithCancel(ctx)
		k.sandboxes.Store(key, made)
		found = made
	}
	return found.(*sandbox).startNew(pod, &k.processes)
}

func (k *kubelet) forget(key string) {
	if found, ok := k.sandboxes.LoadAndDelete(key); ok {
		found.(*sandbox).kill()
	}
}

// container finds the one with this name, or with none the first.
func (k *kubelet) container(key, name string) (*container, bool) {
	found, ok := k.sandboxes.Load(key)
	if !ok {
		return nil, false
	}
	s := found.(*sandbox)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.find(name)
}

func (s *sandbox) find(name string) (*container, bool) {
	index := slices.IndexFunc(s.containers, func(c *container) bool { return name == "" || c.spec.Name == name })
	if index < 0 {
		return nil, false
	}
	return s.containers[index], true
}

// startNew starts the containers that have yet to run.
func (s *sandbox) startNew(pod *corev1.Pod, processes *sync.WaitGroup) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	specs, before := slices.Clone(pod.Spec.Containers), len(s.containers)
	for _, ephemeral := range pod.Spec.EphemeralContainers {
		specs = append(specs, corev1.Container(ephemeral.EphemeralContainerCommon))
	}
	for index, spec := range specs {
		if _, ok := s.find(spec.Name); ok {
			continue
		}
		home := must(os.MkdirTemp("", "kubeloom-stand-in-"))
		running, err := start(s.life, spec, home)
		if err != nil {
			warn(os.RemoveAll(home))
			return err
		}
		statuses := &s.status.ContainerStatuses
		if index >= len(pod.Spec.Containers) {
			statuses = &s.status.EphemeralContainerStatuses
		}
		place := len(*statuses)
		s.containers = append(s.containers, running)
		*statuses = append(*statuses, corev1.ContainerStatus{Name: spec.Name, Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}})
		processes.Go(func() {
			defer os.RemoveAll(home)
			// One that was killed went with its pod or with this program.
			if code := running.wait(); code >= 0 {
				s.mutex.Lock()
				defer s.mutex.Unlock()
				(*statuses)[place] = corev1.ContainerStatus{Name: spec.Name, State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code}}}
				warn(s.report())
			}
		})
	}
	if len(s.containers) == before {
		return nil
	}
	return s.report()
}

func (s *sandbox) report() error {
	anyIs := func(test func(corev1.ContainerStatus) bool) bool {
		return slices.ContainsFunc(s.status.ContainerStatuses, test)
	}
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()}
	switch {
	case anyIs(func(c corev1.ContainerStatus) bool { return c.State.Running != nil }):
		s.status.Phase, ready.Status = corev1.PodRunning, corev1.ConditionTrue
	case anyIs(func(c corev1.ContainerStatus) bool { return c.State.Terminated.ExitCode != 0 }):
		s.status.Phase = corev1.PodFailed
	default:
		s.status.Phase = corev1.PodSucceeded
	}
	s.status.Conditions = []corev1.PodCondition{ready}
	patch := must(json.Marshal(map[string]corev1.PodStatus{"status": s.status}))
	_, err := s.pods.Patch(s.life, s.name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	return err
}
