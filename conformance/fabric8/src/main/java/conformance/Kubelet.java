package conformance;

import static conformance.Main.PATIENCE;
import static conformance.Main.report;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.ExecWatch;
import io.fabric8.kubernetes.client.dsl.LogWatch;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.InputStreamReader;

/** The work that needs running pods. */
record Kubelet(KubernetesClient client) {
    void run() throws Exception {
        rollout();
        job();
        client.resource(Samples.pod("idle", "echo begun; until [ -e done ]; do sleep 0.1; done; echo ended"))
                .create();
        client.pods().withName("idle").waitUntilReady(PATIENCE, SECONDS);
        exec();
        follow();
    }

    private void rollout() {
        var deployment = client.resource(Samples.deployment("web"));
        deployment.create();
        var ready = deployment.waitUntilReady(PATIENCE, SECONDS);
        report("rollout", ready.getStatus().getAvailableReplicas() + " available");
    }

    private void job() {
        client.resource(Samples.job("count", "echo one; echo two; echo three")).create();
        var job = client.batch().v1().jobs().withName("count");
        var done = job.waitUntilCondition(it -> it.getStatus().getCompletionTime() != null, PATIENCE, SECONDS);
        report("job", done.getStatus().getSucceeded() + " succeeded");
        report("log", String.join(",", job.getLog().lines().toList()));
        report("log, last line", job.tailingLines(1).getLog().strip());
    }

    private void exec() throws Exception {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        var streams = client.pods()
                .withName("idle")
                .redirectingInput()
                .writingOutput(out)
                .writingError(err);
        try (ExecWatch exec = streams.exec("sh", "-c", "read -r word; echo $GREETING $word; echo oh >&2; exit 7")) {
            exec.getInput().write("typed\n".getBytes(UTF_8));
            exec.getInput().flush();
            int code = exec.exitCode().get(PATIENCE, SECONDS);
            report("exec, stdout", out.toString(UTF_8).strip());
            report("exec, stderr", err.toString(UTF_8).strip());
            report("exec, exit code", code);
        }
    }

    /** The second line is printed only after the first has been read. */
    private void follow() throws Exception {
        var pod = client.pods().withName("idle");
        try (LogWatch log = pod.watchLog()) {
            BufferedReader lines = new BufferedReader(new InputStreamReader(log.getOutput(), UTF_8));
            report("log, followed", lines.readLine());
            ExecWatch touch = pod.writingOutput(System.err).exec("touch", "done");
            lines.lines().forEach(line -> report("log, followed", line));
            touch.close();
        }
    }
}
