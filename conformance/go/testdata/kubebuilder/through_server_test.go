package v1

// `cargo xtask envtest kubebuilder` adds this file to the webhook suite of a new project, whose own specs never make
// the API server call a webhook. There v2 has `bar` where v1, which is stored, has `foo`.

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	shipv1 "example.com/fleet/api/v1"
	shipv2 "example.com/fleet/api/v2"
)

// envtest gives a CRD a conversion webhook only if the scheme has both versions before the suite starts.
func init() {
	utilruntime.Must(shipv2.AddToScheme(scheme.Scheme))
}

var _ = Describe("The API server", func() {
	metadata := metav1.ObjectMeta{Namespace: "default", GenerateName: "frigate-"}

	It("stores what the defaulting webhook sets", func() {
		frigate := &shipv1.Frigate{ObjectMeta: metadata}
		Expect(k8sClient.Create(ctx, frigate)).To(Succeed())

		var stored shipv1.Frigate
		Expect(k8sClient.Get(ctx, client.ObjectKeyFromObject(frigate), &stored)).To(Succeed())
		Expect(stored.Spec.Foo).To(HaveValue(Equal("defaulted")))
	})

	It("refuses what the validating webhook denies", func() {
		err := k8sClient.Create(ctx, &shipv1.Frigate{ObjectMeta: metadata, Spec: shipv1.FrigateSpec{Foo: new("sunk")}})
		Expect(err).To(MatchError(apierrors.IsForbidden, "IsForbidden"))
		Expect(err).To(MatchError(`admission webhook "vfrigate-v1.kb.io" denied the request: a frigate must float`))
	})

	It("converts in both directions by the conversion webhook", func() {
		frigate := &shipv2.Frigate{ObjectMeta: metadata, Spec: shipv2.FrigateSpec{Bar: new("afloat")}}
		Expect(k8sClient.Create(ctx, frigate)).To(Succeed())

		var hub shipv1.Frigate
		Expect(k8sClient.Get(ctx, client.ObjectKeyFromObject(frigate), &hub)).To(Succeed())
		Expect(hub.Spec.Foo).To(HaveValue(Equal("afloat")))

		var spoke shipv2.Frigate
		Expect(k8sClient.Get(ctx, client.ObjectKeyFromObject(frigate), &spoke)).To(Succeed())
		Expect(spoke.Spec.Bar).To(HaveValue(Equal("afloat")))
	})

	It("converts a v2 object for the admission webhooks, which take only v1", func() {
		frigate := &shipv2.Frigate{ObjectMeta: metadata}
		Expect(k8sClient.Create(ctx, frigate)).To(Succeed())
		Expect(frigate.Spec.Bar).To(HaveValue(Equal("defaulted")))

		err := k8sClient.Create(ctx, &shipv2.Frigate{ObjectMeta: metadata, Spec: shipv2.FrigateSpec{Bar: new("sunk")}})
		Expect(err).To(MatchError(ContainSubstring("a frigate must float")))
	})
})
