package main

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
)

// cacheLag is how long a cache is hoped to take, at most, to show a write.
const cacheLag = 300 * time.Millisecond

// scaler starts a site's workers. It stops none, since each holds work of its own.
type scaler struct{ operator }

func (r scaler) Reconcile(ctx context.Context, site *Site) (ctrl.Result, error) {
	reader := r.live
	if !r.mended {
		// The bug: the cache may lack the pods that were just created. The pause hides that on a good day.
		reader = r.Client
		time.Sleep(cacheLag)
	}
	var pods corev1.PodList
	if err := reader.List(ctx, &pods, childrenOf(site)...); err != nil {
		return ctrl.Result{}, err
	}
	workers := len(pods.Items)
	for ; workers < site.Spec.Workers; workers++ {
		pod := &corev1.Pod{ObjectMeta: childOf(site), Spec: podSpec("worker:1", corev1.RestartPolicyAlways)}
		pod.GenerateName = site.Name + "-worker-"
		if err := r.Create(ctx, pod); err != nil {
			return ctrl.Result{}, err
		}
	}
	return ctrl.Result{}, r.setStatus(ctx, site, SiteStatus{Workers: workers})
}
