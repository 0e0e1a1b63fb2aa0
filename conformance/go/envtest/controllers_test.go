package envtest

// What upstream's programs cannot do under envtest, which starts no controller and no kubelet. Run it with
//
//	kubeloom envtest --controllers namespace,garbage-collector,deployment,replicaset --nodes 1 -- go test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/envtest/komega"
)

var beGone = MatchError(apierrors.IsNotFound, "IsNotFound")

// start gives a test a cluster of its own.
func start(t *testing.T) (Gomega, client.Client) {
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(time.Minute) // Only a failure waits this long.
	environment := envtest.Environment{UseExistingCluster: new(false)}
	config, err := environment.Start()
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(environment.Stop()).To(Succeed()) })
	k8s, err := client.New(config, client.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	komega.SetClient(k8s)
	return g, k8s
}

func TestANamespaceIsDeletedWithItsContents(t *testing.T) {
	g, k8s := start(t)
	shop := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}
	prices := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "prices"}}
	g.Expect(k8s.Create(t.Context(), shop)).To(Succeed())
	g.Expect(k8s.Create(t.Context(), prices)).To(Succeed())

	g.Expect(k8s.Delete(t.Context(), shop)).To(Succeed())
	g.Eventually(komega.Get(shop)).Should(beGone)
	g.Expect(komega.Get(prices)()).To(beGone)
}

func TestAnOwnedObjectIsCollected(t *testing.T) {
	g, k8s := start(t)
	owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "owner"}}
	owned := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "owned"}}
	g.Expect(k8s.Create(t.Context(), owner)).To(Succeed())
	g.Expect(controllerutil.SetControllerReference(owner, owned, k8s.Scheme())).To(Succeed())
	g.Expect(k8s.Create(t.Context(), owned)).To(Succeed())

	g.Expect(k8s.Delete(t.Context(), owner)).To(Succeed())
	g.Eventually(komega.Get(owned)).Should(beGone)
}

func TestADeploymentBecomesReady(t *testing.T) {
	g, k8s := start(t)
	labels := map[string]string{"app": "web"}
	web := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"},
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(3)),
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "nginx"}}},
			},
		},
	}

	g.Expect(k8s.Create(t.Context(), web)).To(Succeed())
	g.Eventually(komega.Object(web)).Should(HaveField("Status.ReadyReplicas", int32(3)))
}
