package conformance;

import static conformance.Main.report;

import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.ConditionBuilder;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.EventBuilder;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** What an operator does to one object, and its cache. */
record Operator(KubernetesClient client) {
    void run() {
        Service service = client.resource(new ServiceBuilder()
                        .withMetadata(Samples.named("site"))
                        .withNewSpec()
                        .withClusterIP("None")
                        .endSpec()
                        .build())
                .create();
        condition();
        event(service);
        finalizer("example.com/dns");
        owner(service);
        index("mode", "indexed");
    }

    private void condition() {
        Condition c = new ConditionBuilder()
                .withType("Deployed")
                .withStatus("True")
                .withReason("Applied")
                .withMessage("")
                .withLastTransitionTime("2030-01-01T00:00:00Z")
                .build();
        UnaryOperator<Service> f =
                it -> it.edit().editStatus().addToConditions(c).endStatus().build();
        Service edited = client.services().withName("site").editStatus(f);
        report("conditions", edited.getStatus().getConditions());
    }

    private void event(Service service) {
        Event event = new EventBuilder()
                .withMetadata(Samples.named("site.withdrawn"))
                .withNewInvolvedObject()
                .withKind(service.getKind())
                .withNamespace("default")
                .withName("site")
                .withUid(service.getMetadata().getUid())
                .endInvolvedObject()
                .withType("Normal")
                .withReason("Withdrawn")
                .build();
        client.v1().events().resource(event).create();
        var events = client.v1()
                .events()
                .withField("involvedObject.uid", service.getMetadata().getUid())
                .list();
        report("events", events.getItems().stream().map(Event::getReason).toList());
    }

    private void finalizer(String name) {
        var service = client.services().withName("site");
        report("added finalizer", service.accept(o -> o.addFinalizer(name)).getFinalizers());
        report("removed finalizer", service.accept(o -> o.removeFinalizer(name)).getFinalizers());
    }

    private void owner(Service owner) {
        client.resource(Samples.configMap("owned", "slow")).create();
        ConfigMap owned = client.configMaps().withName("owned").accept(o -> o.addOwnerReference(owner));
        OwnerReference reference = owned.getOwnerReferenceFor(owner).orElseThrow();
        report("owner", reference.getKind() + " " + reference.getName() + ", controller " + reference.getController());
    }

    private void index(String index, String value) {
        client.resource(Samples.configMap("found", value)).create();
        client.resource(Samples.configMap("passed-over", "slow")).create();
        Map<String, Function<ConfigMap, List<String>>> indexers =
                Map.of(index, map -> List.of(map.getData().get("mode")));
        try (var informer =
                client.configMaps().withLabelIn("app", "found", "passed-over").inform()) {
            informer.addIndexers(indexers);
            List<ConfigMap> found = informer.getIndexer().byIndex(index, value);
            report(
                    "by index",
                    found.stream().map(map -> map.getMetadata().getName()).toList());
        }
    }
}
