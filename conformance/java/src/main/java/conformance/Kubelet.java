package conformance;

import static conformance.Main.NAMESPACE;
import static conformance.Main.await;
import static conformance.Main.report;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.kubernetes.client.Exec;
import io.kubernetes.client.PodLogs;
import io.kubernetes.client.openapi.ApiClient;
import io.kubernetes.client.openapi.ApiException;
import io.kubernetes.client.openapi.apis.AppsV1Api;
import io.kubernetes.client.openapi.apis.BatchV1Api;
import io.kubernetes.client.openapi.apis.CoreV1Api;
import io.kubernetes.client.openapi.models.V1Deployment;
import io.kubernetes.client.openapi.models.V1Job;
import io.kubernetes.client.openapi.models.V1Pod;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Objects;

/** The work that needs running pods. */
final class Kubelet {
    private final ApiClient client;
    private final CoreV1Api core;

    Kubelet(ApiClient client) {
        this.client = client;
        core = new CoreV1Api(client);
    }

    void run() throws Exception {
        rollout();
        job();
        core.createNamespacedPod(
                        NAMESPACE, Samples.pod("idle", "echo begun; until [ -e done ]; do sleep 0.1; done; echo ended"))
                .execute();
        V1Pod idle = await(
                core.readNamespacedPod("idle", NAMESPACE)::execute,
                it -> it.getStatus().getPhase().equals("Running"));
        exec(idle);
        follow(idle);
    }

    private void rollout() throws ApiException {
        AppsV1Api apps = new AppsV1Api(client);
        apps.createNamespacedDeployment(NAMESPACE, Samples.deployment("web")).execute();
        V1Deployment ready = await(
                apps.readNamespacedDeployment("web", NAMESPACE)::execute,
                it -> Objects.equals(
                        it.getStatus().getReadyReplicas(), it.getSpec().getReplicas()));
        report("rollout", ready.getStatus().getAvailableReplicas() + " available");
    }

    private void job() throws ApiException {
        BatchV1Api batch = new BatchV1Api(client);
        batch.createNamespacedJob(NAMESPACE, Samples.job("count", "echo one; echo two; echo three"))
                .execute();
        V1Job done = await(
                batch.readNamespacedJob("count", NAMESPACE)::execute,
                it -> it.getStatus().getCompletionTime() != null);
        report("job", done.getStatus().getSucceeded() + " succeeded");
        V1Pod pod = core.listNamespacedPod(NAMESPACE)
                .labelSelector("job-name=count")
                .execute()
                .getItems()
                .get(0);
        var log = core.readNamespacedPodLog(pod.getMetadata().getName(), NAMESPACE);
        report("log", String.join(",", log.execute().lines().toList()));
        report("log, last line", log.tailLines(1).execute().strip());
    }

    private void exec(V1Pod pod) throws ApiException, IOException, InterruptedException {
        String[] command = {"sh", "-c", "read -r word; echo $GREETING $word; echo oh >&2; exit 7"};
        Process process = new Exec(client).exec(pod, command, true);
        BufferedReader out = process.inputReader(UTF_8);
        BufferedReader err = process.errorReader(UTF_8);
        process.getOutputStream().write("typed\n".getBytes(UTF_8));
        report("exec, stdout", out.readLine());
        report("exec, stderr", err.readLine());
        report("exec, exit code", process.waitFor());
    }

    /** The second line is printed only after the first has been read. */
    private void follow(V1Pod pod) throws ApiException, IOException {
        try (var lines =
                new BufferedReader(new InputStreamReader(new PodLogs(client).streamNamespacedPodLog(pod), UTF_8))) {
            report("log, followed", lines.readLine());
            new Exec(client).exec(pod, new String[] {"touch", "done"}, false);
            lines.lines().forEach(line -> report("log, followed", line));
        }
    }
}
