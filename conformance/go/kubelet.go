package main

// The work that needs running pods.

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/util/exec"
)

func (c client) rollout(ctx context.Context) {
	web := must(c.AppsV1().Deployments(namespace).Create(ctx, newDeployment("web"), metav1.CreateOptions{}))
	web = await(ctx, c.AppsV1().RESTClient(), "deployments", web, "web", func(it *appsv1.Deployment) bool {
		return it.Status.ReadyReplicas == *it.Spec.Replicas
	})
	report("rollout", web.Status.AvailableReplicas, "available")
}

func (c client) job(ctx context.Context) {
	job := must(c.BatchV1().Jobs(namespace).Create(ctx, newJob("count", "echo one; echo two; echo three"), metav1.CreateOptions{}))
	job = await(ctx, c.BatchV1().RESTClient(), "jobs", job, "count", func(it *batchv1.Job) bool {
		return it.Status.CompletionTime != nil
	})
	report("job", job.Status.Succeeded, "succeeded")
	pods := c.CoreV1().Pods(namespace)
	pod := must(pods.List(ctx, metav1.ListOptions{LabelSelector: "job-name=count"})).Items[0]
	lines := func(options *corev1.PodLogOptions) string {
		return strings.Join(strings.Fields(string(must(pods.GetLogs(pod.Name, options).DoRaw(ctx)))), ",")
	}
	report("log", lines(&corev1.PodLogOptions{}))
	report("log, last line", lines(&corev1.PodLogOptions{TailLines: new(int64(1))}))
}

func (c client) idlePod(ctx context.Context) {
	pods := c.CoreV1().Pods(namespace)
	pod := newPod("idle", "echo begun; until [ -e done ]; do sleep 0.1; done; echo ended")
	await(ctx, c.CoreV1().RESTClient(), "pods", must(pods.Create(ctx, pod, metav1.CreateOptions{})), "idle", func(it *corev1.Pod) bool {
		return it.Status.Phase == corev1.PodRunning
	})

	// The cat ends only when its input does.
	const script = "echo $GREETING $(cat); echo oh >&2; exit 7"
	outcome := run(ctx, must(remotecommand.NewWebSocketExecutor(c.config, "GET", c.execURL(script).String())))
	if overSPDY := run(ctx, must(remotecommand.NewSPDYExecutor(c.config, "POST", c.execURL(script)))); overSPDY != outcome {
		panic(fmt.Sprint("exec over SPDY gives ", overSPDY, ", and over WebSocket ", outcome))
	}
	report("exec, stdout", outcome.stdout)
	report("exec, stderr", outcome.stderr)
	report("exec, exit code", outcome.code)

	// The second line is printed only after the first has been read.
	lines := bufio.NewScanner(must(pods.GetLogs("idle", &corev1.PodLogOptions{Follow: true}).Stream(ctx)))
	for lines.Scan() {
		report("log, followed", lines.Text())
		if lines.Text() == "begun" {
			run(ctx, must(remotecommand.NewSPDYExecutor(c.config, "POST", c.execURL("touch done"))))
		}
	}
	check(lines.Err())
}

func (c client) execURL(script string) *url.URL {
	options := &corev1.PodExecOptions{Command: []string{"sh", "-c", script}, Stdin: true, Stdout: true, Stderr: true}
	request := c.CoreV1().RESTClient().Post().Namespace(namespace).Resource("pods").Name("idle").SubResource("exec")
	return request.VersionedParams(options, scheme.ParameterCodec).URL()
}

type execOutcome struct {
	stdout, stderr string
	code           int
}

func run(ctx context.Context, executor remotecommand.Executor) execOutcome {
	var stdout, stderr strings.Builder
	var failure exec.CodeExitError
	streams := remotecommand.StreamOptions{Stdin: strings.NewReader("typed"), Stdout: &stdout, Stderr: &stderr}
	if err := executor.StreamWithContext(ctx, streams); !errors.As(err, &failure) {
		check(err)
	}
	return execOutcome{strings.TrimSpace(stdout.String()), strings.TrimSpace(stderr.String()), failure.Code}
}
