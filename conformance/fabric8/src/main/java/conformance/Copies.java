package conformance;

import static conformance.Main.PATIENCE;
import static conformance.Main.report;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.PodResource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Copies a folder into a pod and out again. Local files go beside the kubeconfig, whose folder is temporary. */
record Copies(KubernetesClient client) {
    void run() throws IOException {
        PodResource pod = client.pods().resource(Samples.pod("store", "sleep 600"));
        pod.create();
        pod.waitUntilReady(PATIENCE, SECONDS);

        Path folder =
                Files.createTempDirectory(Path.of(System.getenv("KUBECONFIG")).getParent(), "copies");
        Path from = Files.createDirectory(folder.resolve("from"));
        Path to = folder.resolve("to");
        // Enough for many WebSocket messages.
        String page = "0123456789".repeat(100_000);
        Files.writeString(from.resolve("index.html"), page);

        String path = "site";
        report("copied in", pod.dir(path).upload(from));
        report("copied out", pod.dir(path).copy(to));
        report(
                "copy is the same",
                Files.readString(to.resolve("site/index.html")).equals(page));
    }
}
