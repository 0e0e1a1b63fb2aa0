package main

import (
	"bufio"
	"os/exec"
	"path/filepath"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

func cluster(t *testing.T) *rest.Config {
	t.Helper()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	server := exec.CommandContext(t.Context(), "kubeloom", "serve", "--write-kubeconfig", kubeconfig)
	stderr, _ := server.StderrPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Wait() })
	said, _ := bufio.NewReader(stderr).ReadString('\n')
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		t.Fatal(said, err)
	}
	return config
}

func TestTheDefaultNamespaceExists(t *testing.T) {
	client := kubernetes.NewForConfigOrDie(cluster(t))
	if _, err := client.CoreV1().Namespaces().Get(t.Context(), "default", metav1.GetOptions{}); err != nil {
		t.Fatal(err)
	}
}
