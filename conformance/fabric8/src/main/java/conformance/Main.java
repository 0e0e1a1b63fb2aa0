package conformance;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;

/** Drives the cluster of {@code KUBECONFIG} with Fabric8, and prints a line for each thing that it finds. */
public final class Main {
    /** In seconds. Only a failure waits this long. */
    static final long PATIENCE = 60;

    private Main() {}

    /** The argument is {@code control-plane}, or {@code kubelet} for the work that needs running pods. */
    public static void main(String[] args) throws Exception {
        Config config = new ConfigBuilder().withNamespace("default").build();
        try (KubernetesClient client =
                new KubernetesClientBuilder().withConfig(config).build()) {
            switch (args[0]) {
                case "control-plane" -> new ControlPlane(client).run();
                case "kubelet" -> new Kubelet(client).run();
                default -> throw new IllegalArgumentException("no such part: " + args[0]);
            }
        }
    }

    static void report(String subject, Object finding) {
        System.out.println(subject + ": " + finding);
    }
}
