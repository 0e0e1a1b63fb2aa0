// This program drives the cluster of KUBECONFIG with client-go, whose typed clients speak protobuf, and prints a line
// for each thing that it finds. Its argument is control-plane, or kubelet for the work that needs running pods.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	watchtools "k8s.io/client-go/tools/watch"
)

const (
	namespace = "default"
	// Only a failure waits this long.
	patience = time.Minute
)

type client struct {
	*kubernetes.Clientset
	config *rest.Config
}

var parts = map[string][]func(client, context.Context){
	"control-plane": {
		client.limitedAccount,
		client.kindInTwoGroups,
		client.patches,
		client.serverSideApply,
		client.customResource,
		client.watch,
		client.informer,
		client.scaleAndWait,
		client.leaderElection,
		client.eviction,
	},
	"kubelet": {client.rollout, client.job, client.idlePod},
}

func main() {
	if len(os.Args) != 2 || parts[os.Args[1]] == nil {
		log.Fatal("give one argument: control-plane or kubelet")
	}
	config := must(clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG")))
	config.ContentType = runtime.ContentTypeProtobuf
	config.QPS = -1
	c := client{kubernetes.NewForConfigOrDie(config), config}
	for _, step := range parts[os.Args[1]] {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		step(c, ctx)
		cancel()
	}
}

func report(subject string, findings ...any) {
	fmt.Println(append([]any{subject + ":"}, findings...)...)
}

// reportNext reports the next thing that a callback has been told.
func reportNext(ctx context.Context, subject string, heard <-chan string) {
	select {
	case news := <-heard:
		report(subject, news)
	case <-ctx.Done():
		panic(subject + " was silent")
	}
}

// await watches an object until it isReady.
func await[T runtime.Object](ctx context.Context, api rest.Interface, resource string, like T, name string, isReady func(T) bool) T {
	source := cache.NewListWatchFromClient(api, resource, namespace, fields.OneTermEqualSelector(metav1.ObjectNameField, name))
	return must(watchtools.UntilWithSync(ctx, source, like, nil, func(event watch.Event) (bool, error) {
		return isReady(event.Object.(T)), nil
	})).Object.(T)
}

// refusal words the Status with which a request must have failed.
func refusal[T any](_ T, err error) string {
	var refused *apierrors.StatusError
	if !errors.As(err, &refused) {
		panic(fmt.Sprint("the request was not refused: ", err))
	}
	return fmt.Sprint(refused.ErrStatus.Code, " ", refused.ErrStatus.Reason, " ", refused.ErrStatus.Message)
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
