package conformance;

import static conformance.Main.report;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Taint;
import io.fabric8.kubernetes.api.model.TaintBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.util.function.UnaryOperator;

/** Takes a node out of service, for which Fabric8 has only edits and evictions. */
record Nodes(KubernetesClient client) {
    void run() {
        String n = "retiring";
        client.resource(new NodeBuilder().withMetadata(Samples.named(n)).build())
                .create();
        Taint taint =
                new TaintBuilder().withKey("retired").withEffect("NoSchedule").build();
        Node tainted = edit(
                n,
                node -> node.edit().editOrNewSpec().addToTaints(taint).endSpec().build());
        report("tainted", tainted.getSpec().getTaints().contains(taint));
        Node cordoned = edit(
                n,
                node -> node.edit().editSpec().withUnschedulable(true).endSpec().build());
        report("cordoned", cordoned.getSpec().getUnschedulable());

        client.resource(Samples.pod("lodger", "true")
                        .edit()
                        .editSpec()
                        .withNodeName(n)
                        .endSpec()
                        .build())
                .create();
        for (Pod pod : client.pods()
                .inAnyNamespace()
                .withField("spec.nodeName", n)
                .list()
                .getItems()) {
            var lodger = client.pods().resource(pod);
            report("drained " + pod.getMetadata().getName(), lodger.evict());
        }
    }

    /** Controllers write to a new node too, and Fabric8 does not retry a conflict. */
    private Node edit(String n, UnaryOperator<Node> f) {
        return client.nodes().withName(n).unlock().edit(f);
    }
}
