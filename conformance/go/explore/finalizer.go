package main

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const finalizer = "example.com/dns"

// registrar keeps a record for each site. That is in another namespace, where no owner reference reaches.
type registrar struct{ operator }

func (r registrar) Reconcile(ctx context.Context, site *Site) (ctrl.Result, error) {
	if site.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, r.register(ctx, site)
	}
	first, second := r.deregister, r.release
	if !r.mended {
		// The bug: once the site has gone, nothing calls for its clean-up again.
		first, second = r.release, r.deregister
	}
	if err := first(ctx, site); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, second(ctx, site)
}

func (r registrar) register(ctx context.Context, site *Site) error {
	if controllerutil.AddFinalizer(site, finalizer) {
		if err := r.Update(ctx, site); err != nil {
			return err
		}
	}
	return client.IgnoreAlreadyExists(r.Create(ctx, recordOf(site)))
}

func (r registrar) deregister(ctx context.Context, site *Site) error {
	return client.IgnoreNotFound(r.Delete(ctx, recordOf(site)))
}

func (r registrar) release(ctx context.Context, site *Site) error {
	if !controllerutil.RemoveFinalizer(site, finalizer) {
		return nil
	}
	return client.IgnoreNotFound(r.Update(ctx, site))
}

func recordOf(site *Site) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "dns", Name: site.Name},
		Data:       map[string]string{"host": site.Spec.Host},
	}
}
