package conformance;

import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;

/** Drives the cluster of {@code KUBECONFIG} with Fabric8, and prints a line for each thing that it finds. */
public final class Main {
    /** In seconds. Only a failure waits this long. */
    static final long PATIENCE = 60;

    private Main() {}

    /**
     * The argument is {@code control-plane}, {@code kubelet} for the work that needs running pods, or {@code fabric8}
     * for what neither upstream nor the other clients' programs can be compared with.
     */
    public static void main(String[] args) throws Exception {
        Config config = new ConfigBuilder().withNamespace("default").build();
        try (KubernetesClient client =
                new KubernetesClientBuilder().withConfig(config).build()) {
            switch (args[0]) {
                case "control-plane" -> {
                    new ControlPlane(client).run();
                    new Basics().run();
                    new Operator(client).run();
                    new Deploying(client).run();
                    new Nodes(client).run();
                }
                case "kubelet" -> new Kubelet(client).run();
                case "fabric8" -> {
                    new Streams(client).run();
                    new Copies(client).run();
                    new MockServer().run();
                    new Absences().run();
                }
                default -> throw new IllegalArgumentException("no such part: " + args[0]);
            }
        }
    }

    static void report(String subject, Object finding) {
        System.out.println(subject + ": " + finding);
    }

    static String refusal(Runnable request) {
        try {
            request.run();
        } catch (KubernetesClientException refused) {
            Status status = refused.getStatus();
            return status.getCode() + " " + status.getReason() + " " + status.getMessage();
        }
        throw new AssertionError("the request was not refused");
    }
}
