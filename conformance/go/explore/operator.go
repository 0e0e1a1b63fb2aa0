package main

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// operator is what the reconcilers share. Its Client reads from the manager's cache.
type operator struct {
	client.Client
	live   client.Reader
	mended bool
}

func (o operator) setStatus(ctx context.Context, site *Site, status SiteStatus) error {
	if site.Status == status {
		return nil
	}
	site.Status = status
	return o.Status().Update(ctx, site)
}

// childOf is the metadata, but for a name, of an object that site owns.
func childOf(site *Site) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace:       site.Namespace,
		Labels:          map[string]string{"site": site.Name},
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(site, version.WithKind("Site"))},
	}
}

func childrenOf(site *Site) []client.ListOption {
	return []client.ListOption{client.InNamespace(site.Namespace), client.MatchingLabels{"site": site.Name}}
}

func podSpec(image string, restart corev1.RestartPolicy) corev1.PodSpec {
	return corev1.PodSpec{RestartPolicy: restart, Containers: []corev1.Container{{Name: "main", Image: image}}}
}
