package conformance;

import static conformance.Main.report;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.batch.v1.JobBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import java.util.function.UnaryOperator;

/** The everyday calls. In every class, variables have the names that docs/other-clients.md gives them. */
final class Basics {
    void run() {
        try (KubernetesClient client = new KubernetesClientBuilder().build()) {
            pods(client, "default", "basic");
            anyKind(client, "batch/v1", "Job");
        }
    }

    private void pods(KubernetesClient client, String ns, String n) {
        String k = "app";
        String v = n;
        var pods = client.pods().inNamespace(ns);
        report("absent pod", pods.withName(n).get());
        pods.resource(Samples.pod(n, "true")).create();
        report("pods by label", pods.withLabel(k, v).list().getItems().size());
        UnaryOperator<Pod> f = pod -> pod.edit()
                .editMetadata()
                .addToLabels("tier", "web")
                .endMetadata()
                .build();
        report("edited pod", pods.withName(n).edit(f).getMetadata().getLabels());
    }

    private void anyKind(KubernetesClient client, String v, String kind) {
        Job job = new JobBuilder()
                .withNewMetadata()
                .withName("built")
                .withNamespace("default")
                .endMetadata()
                .withNewSpec()
                .withNewTemplate()
                .withNewSpec()
                .withRestartPolicy("Never")
                .addNewContainer()
                .withName("main")
                .withImage("etl:1")
                .endContainer()
                .endSpec()
                .endTemplate()
                .endSpec()
                .build();
        client.resource(job).create();
        var found = client.genericKubernetesResources(v, kind)
                .inNamespace("default")
                .withName("built")
                .require();
        report("built job, untyped", found.get("spec", "template", "spec", "containers", 0, "image"));
    }
}
