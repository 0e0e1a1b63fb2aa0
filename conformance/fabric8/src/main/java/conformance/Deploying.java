package conformance;

import static conformance.Main.PATIENCE;
import static conformance.Main.refusal;
import static conformance.Main.report;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.fabric8.kubernetes.api.builder.TypedVisitor;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.NamespaceBuilder;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.util.List;

/** What a deploy tool does with manifests. */
record Deploying(KubernetesClient client) {
    private static final String SHOP = """
            apiVersion: v1
            kind: ConfigMap
            metadata: {name: settings}
            data: {mode: slow}
            ---
            apiVersion: apps/v1
            kind: Deployment
            metadata: {name: shop}
            spec:
              replicas: 0
              selector: {matchLabels: {app: shop}}
              template:
                metadata: {labels: {app: shop}}
                spec: {containers: [{name: app, image: "shop:1"}]}
            """;

    void run() {
        report("applied", apply(stream(SHOP)).stream().map(HasMetadata::getKind).toList());
        dryRun(stream(SHOP.replace("slow", "fast")));
        amend(stream(SHOP), "staging");
        undo();
        precondition();
    }

    private List<HasMetadata> apply(InputStream in) {
        return client.load(in).serverSideApply();
    }

    private void dryRun(InputStream in) {
        ConfigMap merged =
                (ConfigMap) client.load(in).dryRun().serverSideApply().get(0);
        ConfigMap live = client.configMaps().withName("settings").require();
        report("dry run", live.getData() + " would be " + merged.getData());
    }

    private void amend(InputStream in, String ns) {
        client.resource(new NamespaceBuilder().withMetadata(Samples.named(ns)).build())
                .create();
        var visitor = new TypedVisitor<ObjectMetaBuilder>() {
            @Override
            public void visit(ObjectMetaBuilder metadata) {
                metadata.addToLabels("release", "shop");
            }
        };
        for (HasMetadata applied :
                client.load(in).inNamespace(ns).accept(visitor).serverSideApply()) {
            report(
                    "amended",
                    applied.getMetadata().getNamespace() + " "
                            + applied.getMetadata().getLabels());
        }
    }

    private void undo() {
        var shop = client.apps().deployments().withName("shop");
        awaitRevision("1");
        apply(stream(SHOP.replace("shop:1", "shop:2")));
        awaitRevision("2");
        Deployment undone = shop.rolling().undo();
        report(
                "undone",
                undone.getSpec().getTemplate().getSpec().getContainers().get(0).getImage());
    }

    private void awaitRevision(String revision) {
        client.apps()
                .deployments()
                .withName("shop")
                .waitUntilCondition(
                        it -> revision.equals(
                                        it.getMetadata().getAnnotations().get("deployment.kubernetes.io/revision"))
                                && it.getStatus().getConditions().stream()
                                        .anyMatch(c -> c.getMessage().contains("successfully progressed"))
                                && it.getMetadata()
                                        .getGeneration()
                                        .equals(it.getStatus().getObservedGeneration()),
                        PATIENCE,
                        SECONDS);
    }

    private void precondition() {
        var settings = client.configMaps().withName("settings");
        String stale = settings.require().getMetadata().getResourceVersion();
        String version =
                settings.accept(map -> map.setImmutable(true)).getMetadata().getResourceVersion();
        String refused = refusal(() -> settings.lockResourceVersion(stale).delete());
        report("stale delete", refused.replace("(" + stale + ")", "(STALE)").replace("(" + version + ")", "(CURRENT)"));
        report("current delete", settings.lockResourceVersion(version).delete().size());
    }

    private static InputStream stream(String manifests) {
        return new ByteArrayInputStream(manifests.getBytes(UTF_8));
    }
}
