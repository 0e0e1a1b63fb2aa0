package conformance;

import static conformance.Main.PATIENCE;
import static conformance.Main.report;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.LocalPortForward;
import io.fabric8.kubernetes.client.dsl.ExecWatch;
import io.fabric8.kubernetes.client.dsl.LogWatch;
import io.fabric8.kubernetes.client.dsl.PodResource;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.TimeUnit;

/** Logs, terminals, attach and port-forward, on pods that run their commands. */
record Streams(KubernetesClient client) {
    void run() throws Exception {
        Pod parrot = Samples.pod("parrot", "while read -r word; do echo heard $word; done");
        PodResource pod = client.pods()
                .resource(parrot.edit()
                        .editSpec()
                        .editFirstContainer()
                        .withStdin(true)
                        .endContainer()
                        .endSpec()
                        .build());
        pod.create();
        awaitReady(pod, PATIENCE, SECONDS);
        attach(pod);
        terminal(pod, 132, 50);
        portForward(pod);
        workloadLogs();
    }

    private void awaitReady(PodResource pod, long t, TimeUnit unit) {
        report("ready pod", pod.waitUntilReady(t, unit).getStatus().getPhase());
    }

    private void attach(PodResource pod) throws IOException {
        try (ExecWatch session = pod.redirectingInput().redirectingOutput().attach()) {
            type(session, "hello\n");
            report("attach", lines(session.getOutput()).readLine());
        }
    }

    /** A size may arrive after later input, so the command waits for it. */
    private void terminal(PodResource pod, int columns, int rows) throws Exception {
        String[] command = {"sh", "-c", """
                until [ "$(stty size)" = "50 132" ]; do sleep 0.1; done; read -r word; echo $word $(stty size); exit 3"""};
        ByteArrayOutputStream screen = new ByteArrayOutputStream();
        try (ExecWatch session =
                pod.redirectingInput().writingOutput(screen).withTTY().exec(command)) {
            session.resize(columns, rows);
            type(session, "typed\n");
            report("terminal, exit code", session.exitCode().get(PATIENCE, SECONDS));
            report("terminal", screen.toString(UTF_8).lines().toList());
        }
    }

    /** A pod's ports are those of loopback, so a server of our own stands in for the pod's. */
    private void portForward(PodResource pod) throws IOException {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        try (ServerSocket server = new ServerSocket(0, 1, loopback)) {
            int port = server.getLocalPort();
            try (LocalPortForward forward = pod.portForward(port, loopback, 0);
                    Socket near = new Socket(loopback, forward.getLocalPort())) {
                near.getOutputStream().write("ping\n".getBytes(UTF_8));
                try (Socket far = server.accept()) {
                    report("port-forward, sent", lines(far.getInputStream()).readLine());
                    far.getOutputStream().write("pong\n".getBytes(UTF_8));
                    report(
                            "port-forward, answered",
                            lines(near.getInputStream()).readLine());
                }
            }
        }
    }

    private void workloadLogs() {
        client.resource(Samples.job("pair", "echo loaded")
                        .edit()
                        .editSpec()
                        .withCompletions(2)
                        .withParallelism(2)
                        .endSpec()
                        .build())
                .create();
        // By name: through resource(job), Fabric8 asks for the pods under /apis/batch/v1.
        var job = client.batch().v1().jobs().withName("pair");
        job.waitUntilCondition(it -> it.getStatus().getCompletionTime() != null, PATIENCE, SECONDS);
        report("log of two pods", job.getLog().lines().toList());
        try (LogWatch log = job.watchLog()) {
            report("log of two pods, followed", lines(log.getOutput()).lines().toList());
        }
    }

    private static void type(ExecWatch session, String text) throws IOException {
        session.getInput().write(text.getBytes(UTF_8));
        session.getInput().flush();
    }

    private static BufferedReader lines(InputStream bytes) {
        return new BufferedReader(new InputStreamReader(bytes, UTF_8));
    }
}
