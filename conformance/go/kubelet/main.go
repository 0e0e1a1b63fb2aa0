// A stand-in for a kubelet, whose streams are served by upstream's own library.
//
// It registers a Node on loopback with the cluster that KUBECONFIG names, takes every pod, and runs the commands of its
// containers, ephemeral ones too, as processes of this machine. It prints a line when it is ready, and ends with its input.
package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	nodeName = "stand-in"
	loopback = "127.0.0.1"
)

func main() {
	ctx, stop := context.WithCancel(context.Background())
	config := must(clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG")))
	config.QPS = -1
	node := &kubelet{client: must(kubernetes.NewForConfig(config))}

	server := httptest.NewUnstartedServer(node.routes())
	server.TLS = onlyFor(config)
	server.StartTLS()
	node.register(ctx, server.Listener.Addr().(*net.TCPAddr).Port)
	node.followPods(ctx)
	fmt.Println("ready")

	must(io.Copy(io.Discard, os.Stdin))
	stop()
	node.processes.Wait()
}

// onlyFor admits only clients with a certificate from the cluster's CA, since a request can run any command.
func onlyFor(config *rest.Config) *tls.Config {
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(must(os.ReadFile(config.CAFile)))
	return &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: trusted}
}

// register creates the Node, and keeps it ready.
func (k *kubelet) register(ctx context.Context, port int) {
	nodes := k.client.CoreV1().Nodes()
	must(nodes.Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: nodeName},
		Status: corev1.NodeStatus{
			Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: loopback}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(port)}},
		},
	}, metav1.CreateOptions{}))
	go func() {
		const heartbeat = `{"status": {"conditions": [{"type": "Ready", "status": "True", "lastHeartbeatTime": %q}]}}`
		for now := time.Now(); ctx.Err() == nil; now = <-time.After(10 * time.Second) {
			_, err := nodes.PatchStatus(ctx, nodeName, fmt.Appendf(nil, heartbeat, now.Format(time.RFC3339)))
			warn(err)
		}
	}()
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func warn(err error) {
	if err != nil {
		log.Print(err)
	}
}
