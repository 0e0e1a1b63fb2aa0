// This program starts a control plane as a test suite does, and prints the seconds until it took a write, and the
// seconds that it took to stop.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

func main() {
	environment := envtest.Environment{UseExistingCluster: new(false)}
	began := time.Now()
	config, err := environment.Start()
	if err != nil {
		log.Fatal(err)
	}
	err = write(config)
	usable := time.Now()
	if err := errors.Join(err, environment.Stop()); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("[%f, %f]\n", usable.Sub(began).Seconds(), time.Since(usable).Seconds())
}

func write(config *rest.Config) error {
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}}
	_, err = client.CoreV1().ConfigMaps("default").Create(context.Background(), settings, metav1.CreateOptions{})
	return err
}
