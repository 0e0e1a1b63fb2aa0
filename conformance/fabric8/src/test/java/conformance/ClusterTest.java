package conformance;

import static org.junit.jupiter.api.Assertions.assertTrue;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import java.io.File;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClusterTest {
    Process server;
    KubernetesClient client;

    @BeforeEach
    void start(@TempDir File folder) throws IOException {
        File kubeconfig = new File(folder, "kubeconfig");
        server = new ProcessBuilder("kubeloom", "serve", "--write-kubeconfig", kubeconfig.getPath()).start();
        String said = server.errorReader().readLine();
        assertTrue(kubeconfig.exists(), said);
        client = new KubernetesClientBuilder()
                .withConfig(Config.fromKubeconfig(kubeconfig))
                .build();
    }

    @AfterEach
    void stop() {
        server.destroy();
        client.close();
    }

    @Test
    void aPodBecomesReady() {
        client.run().withName("web").withImage("nginx:1").done();
        client.pods().withName("web").waitUntilReady(1, TimeUnit.MINUTES);
    }
}
