package main

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// named is the metadata of every object that the program makes. It has the label app=NAME.
func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"app": name}}
}

func selecting(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: named(name).Labels}
}

func newConfigMap(name, mode string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: named(name), Data: map[string]string{"mode": mode}}
}

func newPod(name, script string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: named(name), Spec: corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyNever,
		Containers: []corev1.Container{{
			Name:    "app",
			Image:   "app:1",
			Command: []string{"sh", "-c", script},
			Env:     []corev1.EnvVar{{Name: "GREETING", Value: "hello"}},
		}},
	}}
}

func newJob(name, script string) *batchv1.Job {
	template := corev1.PodTemplateSpec{Spec: newPod(name, script).Spec}
	return &batchv1.Job{ObjectMeta: named(name), Spec: batchv1.JobSpec{Template: template}}
}

func newDeployment(name string) *appsv1.Deployment {
	containers := []corev1.Container{{Name: "app", Image: "app:1"}, {Name: "proxy", Image: "proxy:1"}}
	return &appsv1.Deployment{ObjectMeta: named(name), Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(2)),
		Selector: selecting(name),
		Template: corev1.PodTemplateSpec{ObjectMeta: named(name), Spec: corev1.PodSpec{Containers: containers}},
	}}
}
