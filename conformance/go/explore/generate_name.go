package main

import (
	"context"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"
	ctrl "sigs.k8s.io/controller-runtime"
)

// installer runs one Job for each site.
type installer struct{ operator }

func (r installer) Reconcile(ctx context.Context, site *Site) (ctrl.Result, error) {
	var jobs batchv1.JobList
	if err := r.live.List(ctx, &jobs, childrenOf(site)...); err != nil || len(jobs.Items) > 0 {
		return ctrl.Result{}, err
	}
	job := &batchv1.Job{ObjectMeta: childOf(site)}
	job.Spec.Template.Spec = podSpec("installer:1", corev1.RestartPolicyNever)
	if r.mended {
		job.Name = site.Name + "-install"
	} else {
		// The bug: a create that seems to fail may have been stored, and its retry gets another name.
		job.GenerateName = site.Name + "-install-"
	}
	mayPass := func(err error) bool { return !apierrors.IsAlreadyExists(err) }
	return ctrl.Result{}, retry.OnError(retry.DefaultBackoff, mayPass, func() error { return r.Create(ctx, job) })
}
