package conformance;

import io.kubernetes.client.openapi.ApiClient;
import io.kubernetes.client.util.ClientBuilder;
import io.kubernetes.client.util.wait.Wait;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;

/** Drives the cluster of {@code KUBECONFIG} with the official Java client, and prints a line for each thing that it finds. */
public final class Main {
    static final String NAMESPACE = "default";
    /** Only a failure waits this long. */
    static final Duration PATIENCE = Duration.ofMinutes(1);

    private Main() {}

    /** The argument is {@code control-plane}, or {@code kubelet} for the work that needs running pods. */
    public static void main(String[] args) throws Exception {
        // The client's own threads would keep the program alive.
        Thread.currentThread().setUncaughtExceptionHandler((thread, failure) -> {
            failure.printStackTrace();
            System.exit(1);
        });
        ApiClient client =
                ClientBuilder.standard().setReadTimeout(Duration.ZERO).build();
        switch (args[0]) {
            case "control-plane" -> new ControlPlane(client).run();
            case "kubelet" -> new Kubelet(client).run();
            default -> throw new IllegalArgumentException("no such part: " + args[0]);
        }
        System.exit(0);
    }

    static void report(String subject, Object finding) {
        System.out.println(subject + ": " + finding);
    }

    /** The first thing that {@code read} gives that {@code isReady}. */
    static <T> T await(Callable<T> read, Predicate<T> isReady) {
        AtomicReference<T> latest = new AtomicReference<>();
        boolean cameTrue = Wait.poll(Duration.ZERO, Duration.ofMillis(50), PATIENCE, () -> {
            try {
                latest.set(read.call());
            } catch (Exception failure) {
                throw new IllegalStateException(failure);
            }
            return isReady.test(latest.get());
        });
        if (!cameTrue) {
            throw new AssertionError("a wait ended at " + latest);
        }
        return latest.get();
    }
}
