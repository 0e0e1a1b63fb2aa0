package conformance;

import static conformance.Main.PATIENCE;
import static conformance.Main.refusal;
import static conformance.Main.report;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.DeletionPropagation;
import io.fabric8.kubernetes.api.model.GenericKubernetesResourceBuilder;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudgetBuilder;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudgetSpecBuilder;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.RequestConfigBuilder;
import io.fabric8.kubernetes.client.Watch;
import io.fabric8.kubernetes.client.Watcher;
import io.fabric8.kubernetes.client.WatcherException;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderCallbacks;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderElectionConfigBuilder;
import io.fabric8.kubernetes.client.extended.leaderelection.resourcelock.LeaseLock;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;

/** The work that needs no kubelet, and so prints the same on Kubernetes. */
final class ControlPlane {
    private final KubernetesClient client;
    /** What callbacks have been told, on their own threads. */
    private final BlockingQueue<String> heard = new LinkedBlockingQueue<>();

    ControlPlane(KubernetesClient client) {
        this.client = client;
    }

    void run() throws InterruptedException {
        limitedAccount();
        kindInTwoGroups();
        patches();
        serverSideApply();
        customResource();
        watch();
        informer();
        scaleAndWait();
        leaderElection();
        eviction();
    }

    private void limitedAccount() {
        String token = client.serviceAccounts()
                .withName("scheduler")
                .tokenRequest()
                .getStatus()
                .getToken();
        Config config = new ConfigBuilder(client.getConfiguration())
                .withOauthToken(token)
                .build();
        try (KubernetesClient limited =
                new KubernetesClientBuilder().withConfig(config).build()) {
            var job = limited.batch().v1().jobs().withName("nightly");
            report("absent job", job.get());
            var created = limited.resource(Samples.job("nightly", "true")).create();
            report("created job", created.getSpec().getBackoffLimit());
            report("job's pods", refusal(() -> limited.pods().list()));
            report("deleted job", job.withTimeout(PATIENCE, SECONDS).delete().size());
            report("absent job", job.get());
        }
    }

    private void kindInTwoGroups() {
        String manifest = """
                apiVersion: rbac.authorization.k8s.io/v1
                kind: ClusterRole
                metadata: {name: reader}
                rules: [{apiGroups: [batch], resources: [jobs], verbs: [get]}]
                """;
        client.resource(manifest).serverSideApply();
        var role = client.rbac().clusterRoles().withName("reader").require();
        report("ClusterRole in rbac", role.getRules().get(0).getVerbs());
        var openshift = client.genericKubernetesResources("authorization.openshift.io/v1", "ClusterRole");
        report("ClusterRole in openshift", openshift.withName("reader").get());
    }

    private void patches() {
        client.resource(Samples.deployment("patched")).create();
        patch(PatchType.STRATEGIC_MERGE, """
                {"spec": {"template": {"spec": {"containers": [{"name": "proxy", "image": "proxy:2"}]}}}}""");
        patch(PatchType.JSON, """
                [{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "app:2"}]""");
        patch(PatchType.JSON_MERGE, """
                {"spec": {"template": {"spec": {"containers": [{"name": "proxy", "image": "proxy:3"}]}}}}""");
        report("invalid patch", refusal(() -> patch(PatchType.JSON_MERGE, "{\"spec\": {\"replicas\": -1}}")));
    }

    private void patch(PatchType type, String patch) {
        Deployment patched = client.apps().deployments().withName("patched").patch(PatchContext.of(type), patch);
        List<Container> containers = patched.getSpec().getTemplate().getSpec().getContainers();
        report(type + " patch", containers.stream().map(Container::getImage).toList());
    }

    private void serverSideApply() {
        client.resource(Samples.configMap("applied", "slow"))
                .fieldManager("ann")
                .serverSideApply();
        var rival = client.resource(Samples.configMap("applied", "fast")).fieldManager("bob");
        report("conflicting apply", refusal(rival::serverSideApply));
        ConfigMap forced = rival.forceConflicts().serverSideApply();
        report("forced apply", forced.getData());
        forced.getMetadata().getManagedFields().stream()
                .map(entry -> entry.getManager() + " " + entry.getFieldsV1().getAdditionalProperties())
                .sorted()
                .forEach(entry -> report("field manager", entry));
    }

    private void customResource() {
        var spools = client.genericKubernetesResources("example.com/v1", "Spool");
        ObjectMeta metadata = Samples.named("silk")
                .edit()
                .withFinalizers("example.com/unwind")
                .build();
        var spool = spools.resource(new GenericKubernetesResourceBuilder()
                        .withApiVersion("example.com/v1")
                        .withKind("Spool")
                        .withMetadata(metadata)
                        .build())
                .create();
        spool.setAdditionalProperty("status", Map.of("phase", "Wound"));
        report("custom resource", spools.resource(spool).updateStatus().getAdditionalProperties());
        report("stale update", refusal(() -> spools.resource(spool).update()));
        var silk = spools.withName("silk");
        silk.delete();
        report("held by finalizer", silk.require().isMarkedForDeletion());
        silk.accept(held -> held.removeFinalizer("example.com/unwind"));
        report("finalized", silk.waitUntilCondition(Objects::isNull, PATIENCE, SECONDS));
    }

    private void watch() throws InterruptedException {
        var watched = client.configMaps().withLabel("app", "watched");
        Watcher<ConfigMap> watcher = new Watcher<>() {
            @Override
            public void eventReceived(Action action, ConfigMap map) {
                heard.add(action + " " + map.getData());
            }

            @Override
            public void onClose(WatcherException cause) {
                heard.add(cause.toString());
            }
        };
        Watch watch = watched.withResourceVersion(watched.list().getMetadata().getResourceVersion())
                .watch(watcher);
        client.resource(Samples.configMap("watched", "slow")).create();
        changeAndDelete("watched", "watch");
        watch.close();
    }

    private void informer() throws InterruptedException {
        client.resource(Samples.configMap("cached", "slow")).create();
        ResourceEventHandler<ConfigMap> handler = new ResourceEventHandler<>() {
            @Override
            public void onAdd(ConfigMap map) {
                heard.add("added " + map.getData());
            }

            @Override
            public void onUpdate(ConfigMap old, ConfigMap map) {
                heard.add("updated " + old.getData() + " to " + map.getData());
            }

            @Override
            public void onDelete(ConfigMap map, boolean wasMissed) {
                heard.add((wasMissed ? "missed " : "deleted ") + map.getData());
            }
        };
        try (var informer = client.configMaps().withLabel("app", "cached").inform(handler)) {
            changeAndDelete("cached", "informer");
            report("informer's cache", informer.getStore().listKeys());
        }
    }

    /** Reports what is heard of a new ConfigMap's whole life. */
    private void changeAndDelete(String name, String subject) throws InterruptedException {
        reportNext(subject);
        client.resource(Samples.configMap(name, "fast")).update();
        reportNext(subject);
        client.configMaps().withName(name).delete();
        reportNext(subject);
    }

    private void scaleAndWait() {
        client.resource(Samples.deployment("scaled")).create();
        var deployment = client.apps().deployments().withName("scaled");
        Deployment scaled = deployment.withTimeout(PATIENCE, SECONDS).scale(3);
        report("scaled", scaled.getSpec().getReplicas());
        deployment.waitUntilCondition(it -> Objects.equals(it.getStatus().getReplicas(), 3), PATIENCE, SECONDS);
        report("scale", deployment.scale().getStatus());
        deployment
                .withPropagationPolicy(DeletionPropagation.FOREGROUND)
                .withTimeout(PATIENCE, SECONDS)
                .delete();
        var left = client.pods().withLabel("app", "scaled").list();
        report("pods after deletion", left.getItems());
    }

    private void leaderElection() throws InterruptedException {
        CompletableFuture<?> ann = campaign("ann");
        reportNext("election");
        CompletableFuture<?> bob = campaign("bob");
        reportNext("election");
        ann.cancel(true);
        reportNext("election");
        var lease = client.leases().withName("leader").require();
        report("lease's holder", lease.getSpec().getHolderIdentity());
        bob.cancel(true);
    }

    private CompletableFuture<?> campaign(String name) {
        LeaderCallbacks callbacks = new LeaderCallbacks(() -> heard.add(name + " leads"), () -> {}, leader -> {
            if (leader != null && !leader.isEmpty() && !leader.equals(name)) {
                heard.add(name + " follows " + leader);
            }
        });
        var config = new LeaderElectionConfigBuilder()
                .withName(name)
                .withLock(new LeaseLock("default", "leader", name))
                .withLeaseDuration(Duration.ofSeconds(30))
                .withRenewDeadline(Duration.ofSeconds(20))
                .withRetryPeriod(Duration.ofMillis(200))
                .withReleaseOnCancel()
                .withLeaderCallbacks(callbacks)
                .build();
        return client.leaderElector().withConfig(config).build().start();
    }

    private void eviction() {
        client.resource(Samples.pod("guarded", "true")).create();
        var pod = client.pods().withName("guarded");
        // No budget guards a pod that is pending.
        pod.subresource("status").patch(PatchContext.of(PatchType.JSON_MERGE), """
                {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}""");
        var spec = new PodDisruptionBudgetSpecBuilder()
                .withSelector(Samples.selecting("guarded"))
                .withNewMinAvailable(1)
                .build();
        var budget = client.resource(new PodDisruptionBudgetBuilder()
                .withMetadata(Samples.named("guarded"))
                .withSpec(spec)
                .build());
        budget.create();
        budget.waitUntilCondition(it -> it.getStatus().getCurrentHealthy() == 1, PATIENCE, SECONDS);
        // By default a 429 is tried again for minutes.
        var once = new RequestConfigBuilder(client.getConfiguration().getRequestConfig())
                .withRequestRetryBackoffLimit(0)
                .build();
        KubernetesClient impatient = client.newClient(once).adapt(KubernetesClient.class);
        report("evicted under a budget", impatient.pods().withName("guarded").evict());
        budget.delete();
        report("evicted", pod.evict());
        report("evicted pod", pod.waitUntilCondition(Objects::isNull, PATIENCE, SECONDS));
    }

    private void reportNext(String subject) throws InterruptedException {
        report(subject, Objects.requireNonNull(heard.poll(PATIENCE, SECONDS), subject + " was silent"));
    }
}
