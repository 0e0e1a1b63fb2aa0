package conformance;

import static conformance.Main.PATIENCE;
import static conformance.Main.report;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.WatchEvent;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.Watch;
import io.fabric8.kubernetes.client.Watcher;
import io.fabric8.kubernetes.client.WatcherException;
import io.fabric8.kubernetes.client.server.mock.KubernetesCrudDispatcher;
import io.fabric8.kubernetes.client.server.mock.KubernetesMockServer;
import io.fabric8.mockwebserver.Context;
import io.fabric8.mockwebserver.MockWebServer;
import java.util.HashMap;
import java.util.concurrent.CompletableFuture;

/** What a test can do with Fabric8's own mock server. */
final class MockServer {
    private static final String PODS = "/api/v1/namespaces/test/pods";

    private final KubernetesMockServer server = new KubernetesMockServer(false);

    void run() throws Exception {
        server.init();
        try (KubernetesClient client = server.createClient()) {
            outage(client, PODS + "/web", 2);
            heldWatch(client, 100);
        } finally {
            server.destroy();
        }
        nothingRuns();
    }

    private void outage(KubernetesClient client, String path, int n) throws InterruptedException {
        String body = "down";
        server.expect().get().withPath(path).andReturn(503, body).times(n);
        server.expect()
                .get()
                .withPath(path)
                .andReturn(200, Samples.pod("web", "true"))
                .once();
        report(
                "mock, after an outage",
                client.pods().withName("web").require().getMetadata().getName());
        report(
                "mock, requests",
                server.getRequestCount() + ", the first to "
                        + server.takeRequest().getPath());
    }

    private void heldWatch(KubernetesClient client, long millis) throws Exception {
        WatchEvent event = new WatchEvent(Samples.pod("late", "true"), "ADDED");
        server.expect()
                .get()
                .withPath(PODS + "?allowWatchBookmarks=true&watch=true")
                .andUpgradeToWebSocket()
                .open()
                .waitFor(millis)
                .andEmit(event)
                .done()
                .once();
        CompletableFuture<String> heard = new CompletableFuture<>();
        Watch watch = client.pods().watch(new Watcher<>() {
            @Override
            public void eventReceived(Action action, Pod pod) {
                heard.complete(action + " " + pod.getMetadata().getName());
            }

            @Override
            public void onClose(WatcherException cause) {
                heard.completeExceptionally(cause);
            }
        });
        report("mock, held watch", heard.get(PATIENCE, SECONDS));
        watch.close();
    }

    /** In CRUD mode it stores objects, and no more. */
    private void nothingRuns() {
        var store = new KubernetesMockServer(
                new Context(), new MockWebServer(), new HashMap<>(), new KubernetesCrudDispatcher(), false);
        store.init();
        try (KubernetesClient client = store.createClient()) {
            var pod = client.resource(Samples.pod("inert", "true"));
            report("mock, a pod's status", pod.create().getStatus());
            pod.withGracePeriod(PATIENCE).delete();
            report("mock, a pod in its grace period", pod.get());
        } finally {
            store.destroy();
        }
    }
}
