package main

// The life of a pod: it is bound, runs once, and is removed when its process has gone.

import (
	"context"
	"encoding/json"
	"os"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

type kubelet struct {
	client     kubernetes.Interface
	containers sync.Map // of *container, by its pod's namespace/name
	processes  sync.WaitGroup
}

func (k *kubelet) followPods(ctx context.Context) {
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(k.client.CoreV1().RESTClient(), "pods", "", fields.Everything()),
		ObjectType:    &corev1.Pod{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc: func(pod any) { k.processes.Go(func() { warn(k.run(ctx, pod.(*corev1.Pod))) }) },
			UpdateFunc: func(_, changed any) {
				pod := changed.(*corev1.Pod)
				if running, ok := k.container(key(pod)); ok && pod.DeletionTimestamp != nil {
					running.kill()
					warn(k.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0)))
					k.containers.Delete(key(pod))
				}
			},
		},
	})
	go informer.RunWithContext(ctx)
}

func (k *kubelet) run(ctx context.Context, pod *corev1.Pod) error {
	binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Name: nodeName}}
	if err := k.client.CoreV1().Pods(pod.Namespace).Bind(ctx, binding, metav1.CreateOptions{}); err != nil {
		return err
	}
	home := must(os.MkdirTemp("", "kubeloom-stand-in-"))
	defer os.RemoveAll(home)
	running, err := start(ctx, pod.Spec.Containers[0], home)
	if err != nil {
		return err
	}
	k.containers.Store(key(pod), running)
	warn(k.report(ctx, pod, corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}))

	phase, end := corev1.PodSucceeded, corev1.ContainerStateTerminated{ExitCode: running.wait(), Reason: "Completed"}
	if end.ExitCode < 0 {
		return nil // It was killed, with its pod or with this program.
	}
	if end.ExitCode > 0 {
		phase, end.Reason = corev1.PodFailed, "Error"
	}
	return k.report(ctx, pod, phase, corev1.ContainerState{Terminated: &end})
}

func (k *kubelet) report(ctx context.Context, pod *corev1.Pod, phase corev1.PodPhase, state corev1.ContainerState) error {
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()}
	if state.Running != nil {
		ready.Status = corev1.ConditionTrue
	}
	patch := must(json.Marshal(map[string]corev1.PodStatus{"status": {
		Phase:             phase,
		Conditions:        []corev1.PodCondition{ready},
		ContainerStatuses: []corev1.ContainerStatus{{Name: pod.Spec.Containers[0].Name, Ready: state.Running != nil, State: state}},
	}}))
	_, err := k.client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	return err
}

func (k *kubelet) container(key string) (*container, bool) {
	found, _ := k.containers.Load(key)
	running, ok := found.(*container)
	return running, ok
}

func key(pod *corev1.Pod) string {
	return pod.Namespace + "/" + pod.Name
}
