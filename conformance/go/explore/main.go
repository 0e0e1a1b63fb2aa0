// Command explore is an operator for `kubeloom explore` to find bugs in. It needs conformance/explore/sites.yaml.
//
// It has a reconciler for each bug. Each has that one fault, which no undisturbed run shows, and none with -mended.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

var (
	bug            = flag.String("bug", "", "generate-name, marker, finalizer or stale-count")
	mended         = flag.Bool("mended", false, "run the reconciler without its bug")
	leaderElect    = flag.Bool("leader-elect", false, "reconcile only while holding a Lease")
	metricsAddress = flag.String("metrics-bind-address", "0", "where to serve metrics, or 0 for nowhere")
)

func main() {
	flag.Parse()
	ctrl.SetLogger(zap.New())
	if err := run(ctrl.SetupSignalHandler()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	addSites(scheme.Scheme)
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{
		Metrics:                 metrics.Options{BindAddress: *metricsAddress},
		LeaderElection:          *leaderElect,
		LeaderElectionID:        "sites.example.com",
		LeaderElectionNamespace: "default",
	})
	if err != nil {
		return err
	}
	base := operator{Client: manager.GetClient(), live: manager.GetAPIReader(), mended: *mended}
	controller := ctrl.NewControllerManagedBy(manager).For(&Site{})
	var reconciler reconcile.ObjectReconciler[*Site]
	switch *bug {
	case "generate-name":
		controller, reconciler = controller.Owns(&batchv1.Job{}), installer{base}
	case "marker":
		controller, reconciler = controller.Owns(&corev1.ConfigMap{}), seeder{base}
	case "finalizer":
		reconciler = registrar{base}
	case "stale-count":
		controller, reconciler = controller.Owns(&corev1.Pod{}), scaler{base}
	default:
		return fmt.Errorf("there is no bug %q; -help lists them", *bug)
	}
	if err := controller.Complete(reconcile.AsReconciler(manager.GetClient(), reconciler)); err != nil {
		return err
	}
	return manager.Start(ctx)
}
