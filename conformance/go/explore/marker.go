package main

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// seeder gives a site its first page. It does so once, since the user may delete the page.
type seeder struct{ operator }

func (r seeder) Reconcile(ctx context.Context, site *Site) (ctrl.Result, error) {
	if site.Status.Seeded {
		return ctrl.Result{}, nil
	}
	first, second := r.seed, r.mark
	if !r.mended {
		// The bug: whatever stops it between the two leaves a marker of work that is never done.
		first, second = r.mark, r.seed
	}
	if err := first(ctx, site); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, second(ctx, site)
}

func (r seeder) seed(ctx context.Context, site *Site) error {
	pages := &corev1.ConfigMap{ObjectMeta: childOf(site), Data: map[string]string{"index.html": "Welcome"}}
	pages.Name = site.Name + "-pages"
	return client.IgnoreAlreadyExists(r.Create(ctx, pages))
}

func (r seeder) mark(ctx context.Context, site *Site) error {
	return r.setStatus(ctx, site, SiteStatus{Seeded: true})
}
