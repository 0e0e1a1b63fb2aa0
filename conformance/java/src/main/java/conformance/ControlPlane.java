package conformance;

import static conformance.Main.NAMESPACE;
import static conformance.Main.PATIENCE;
import static conformance.Main.await;
import static conformance.Main.report;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.kubernetes.client.ProtoClient;
import io.kubernetes.client.custom.IntOrString;
import io.kubernetes.client.custom.V1Patch;
import io.kubernetes.client.extended.kubectl.Kubectl;
import io.kubernetes.client.extended.leaderelection.LeaderElectionConfig;
import io.kubernetes.client.extended.leaderelection.LeaderElector;
import io.kubernetes.client.extended.leaderelection.resourcelock.LeaseLock;
import io.kubernetes.client.informer.ResourceEventHandler;
import io.kubernetes.client.informer.SharedInformerFactory;
import io.kubernetes.client.openapi.ApiClient;
import io.kubernetes.client.openapi.ApiException;
import io.kubernetes.client.openapi.apis.AppsV1Api;
import io.kubernetes.client.openapi.apis.BatchV1Api;
import io.kubernetes.client.openapi.apis.CoordinationV1Api;
import io.kubernetes.client.openapi.apis.CoreV1Api;
import io.kubernetes.client.openapi.apis.PolicyV1Api;
import io.kubernetes.client.openapi.apis.RbacAuthorizationV1Api;
import io.kubernetes.client.openapi.models.AuthenticationV1TokenRequest;
import io.kubernetes.client.openapi.models.V1ClusterRole;
import io.kubernetes.client.openapi.models.V1ConfigMap;
import io.kubernetes.client.openapi.models.V1ConfigMapList;
import io.kubernetes.client.openapi.models.V1Container;
import io.kubernetes.client.openapi.models.V1Deployment;
import io.kubernetes.client.openapi.models.V1Eviction;
import io.kubernetes.client.openapi.models.V1Job;
import io.kubernetes.client.openapi.models.V1Lease;
import io.kubernetes.client.openapi.models.V1Pod;
import io.kubernetes.client.openapi.models.V1PodDisruptionBudget;
import io.kubernetes.client.openapi.models.V1PodDisruptionBudgetSpec;
import io.kubernetes.client.openapi.models.V1PodSpec;
import io.kubernetes.client.openapi.models.V1Scale;
import io.kubernetes.client.openapi.models.V1ScaleSpec;
import io.kubernetes.client.openapi.models.V1Status;
import io.kubernetes.client.openapi.models.V1TokenRequestSpec;
import io.kubernetes.client.proto.Meta;
import io.kubernetes.client.proto.V1;
import io.kubernetes.client.util.ClientBuilder;
import io.kubernetes.client.util.PatchUtils;
import io.kubernetes.client.util.Yaml;
import io.kubernetes.client.util.credentials.AccessTokenAuthentication;
import io.kubernetes.client.util.generic.GenericKubernetesApi;
import io.kubernetes.client.util.generic.dynamic.DynamicKubernetesApi;
import io.kubernetes.client.util.generic.dynamic.Dynamics;
import io.kubernetes.client.util.generic.options.ListOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;

/** The work that needs no kubelet, and so prints the same on Kubernetes. */
final class ControlPlane {
    private final ApiClient client;
    private final CoreV1Api core;
    private final AppsV1Api apps;
    private final GenericKubernetesApi<V1ConfigMap, V1ConfigMapList> configMaps;
    /** What callbacks have been told, on their own threads. */
    private final BlockingQueue<String> heard = new LinkedBlockingQueue<>();

    ControlPlane(ApiClient client) {
        this.client = client;
        core = new CoreV1Api(client);
        apps = new AppsV1Api(client);
        configMaps =
                new GenericKubernetesApi<>(V1ConfigMap.class, V1ConfigMapList.class, "", "v1", "configmaps", client);
    }

    void run() throws Exception {
        limitedAccount();
        kindInTwoGroups();
        patches();
        serverSideApply();
        customResource();
        watch();
        informer();
        scaleAndWait();
        leaderElection();
        emptyMaps();
        eviction();
        protobuf();
    }

    private void limitedAccount() throws Exception {
        var request = new AuthenticationV1TokenRequest().spec(new V1TokenRequestSpec());
        String token = core.createNamespacedServiceAccountToken("scheduler", NAMESPACE, request)
                .execute()
                .getStatus()
                .getToken();
        ApiClient limited = ClientBuilder.standard()
                .setAuthentication(new AccessTokenAuthentication(token))
                .build();
        BatchV1Api batch = new BatchV1Api(limited);
        report("absent job", refusal(batch.readNamespacedJob("nightly", NAMESPACE)::execute));
        V1Job created = batch.createNamespacedJob(NAMESPACE, Samples.job("nightly", "true"))
                .execute();
        report("created job", created.getSpec().getBackoffLimit());
        report("job's pods", refusal(new CoreV1Api(limited).listNamespacedPod(NAMESPACE)::execute));
        var deletion = batch.deleteNamespacedJob("nightly", NAMESPACE).propagationPolicy("Background");
        report("deleted job", deletion.execute().getStatus());
        report("absent job", refusal(batch.readNamespacedJob("nightly", NAMESPACE)::execute));
    }

    private void kindInTwoGroups() throws Exception {
        V1ClusterRole role = (V1ClusterRole) Yaml.load("""
                apiVersion: rbac.authorization.k8s.io/v1
                kind: ClusterRole
                metadata: {name: reader}
                rules: [{apiGroups: [batch], resources: [jobs], verbs: [get]}]
                """);
        Kubectl.apply(V1ClusterRole.class).apiClient(client).resource(role).execute();
        V1ClusterRole stored =
                new RbacAuthorizationV1Api(client).readClusterRole("reader").execute();
        report("ClusterRole in rbac", stored.getRules().get(0).getVerbs());
        var openshift = new DynamicKubernetesApi("authorization.openshift.io", "v1", "clusterroles", client);
        report("ClusterRole in openshift", openshift.get("reader").getStatus().getMessage());
    }

    private void patches() throws Exception {
        apps.createNamespacedDeployment(NAMESPACE, Samples.deployment("patched"))
                .execute();
        patch(V1Patch.PATCH_FORMAT_STRATEGIC_MERGE_PATCH, """
                {"spec": {"template": {"spec": {"containers": [{"name": "proxy", "image": "proxy:2"}]}}}}""");
        patch(V1Patch.PATCH_FORMAT_JSON_PATCH, """
                [{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "app:2"}]""");
        patch(V1Patch.PATCH_FORMAT_JSON_MERGE_PATCH, """
                {"spec": {"template": {"spec": {"containers": [{"name": "proxy", "image": "proxy:3"}]}}}}""");
        String invalid = "{\"spec\": {\"replicas\": -1}}";
        report("invalid patch", refusal(() -> patch(V1Patch.PATCH_FORMAT_JSON_MERGE_PATCH, invalid)));
    }

    private V1Deployment patch(String type, String patch) throws ApiException {
        var request = apps.patchNamespacedDeployment("patched", NAMESPACE, new V1Patch(patch));
        V1Deployment patched = PatchUtils.patch(V1Deployment.class, () -> request.buildCall(null), type, client);
        List<V1Container> containers = patched.getSpec().getTemplate().getSpec().getContainers();
        report(type, containers.stream().map(V1Container::getImage).toList());
        return patched;
    }

    private void serverSideApply() throws Exception {
        apply("ann", "slow", false);
        report("conflicting apply", refusal(() -> apply("bob", "fast", false)));
        report("forced apply", apply("bob", "fast", true).getData());
    }

    private V1ConfigMap apply(String manager, String mode, boolean force) throws ApiException {
        V1Patch wanted = new V1Patch(Yaml.dump(Samples.configMap("applied", mode)));
        var request = core.patchNamespacedConfigMap("applied", NAMESPACE, wanted)
                .fieldManager(manager)
                .force(force);
        return PatchUtils.patch(
                V1ConfigMap.class, () -> request.buildCall(null), V1Patch.PATCH_FORMAT_APPLY_YAML, client);
    }

    private void customResource() throws Exception {
        var spools = new DynamicKubernetesApi("example.com", "v1", "spools", client);
        var spool =
                spools.create(Dynamics.newFromYaml("""
                apiVersion: example.com/v1
                kind: Spool
                metadata: {namespace: default, name: silk, finalizers: [example.com/unwind]}
                """)).throwsApiException().getObject();
        var wound = spools.updateStatus(spool, it -> Map.of("phase", "Wound"))
                .throwsApiException()
                .getObject();
        var fields = wound.getRaw();
        report("custom resource", fields.get("spec") + " " + fields.get("status"));
        report("stale update", spools.update(spool).getStatus().getMessage());
        var held = spools.delete(NAMESPACE, "silk").throwsApiException().getObject();
        report("held by finalizer", held.getMetadata().getDeletionTimestamp() != null);
        held.setMetadata(held.getMetadata().finalizers(List.of()));
        spools.update(held).throwsApiException();
        report("finalized", spools.get(NAMESPACE, "silk").getHttpStatusCode());
    }

    private void watch() throws ApiException, IOException {
        String since =
                core.listNamespacedConfigMap(NAMESPACE).execute().getMetadata().getResourceVersion();
        ListOptions options = new ListOptions().labelSelector("app=watched").resourceVersion(since);
        try (var events = configMaps.watch(NAMESPACE, options.timeoutSeconds((int) PATIENCE.toSeconds()))) {
            configMaps.create(Samples.configMap("watched", "slow")).throwsApiException();
            changeAndDelete("watched");
            for (int seen = 0; seen < 3; seen++) {
                var event = events.next();
                report("watch", event.type + " " + event.object.getData());
            }
        }
    }

    private void informer() throws ApiException, InterruptedException {
        configMaps.create(Samples.configMap("cached", "slow")).throwsApiException();
        SharedInformerFactory factory = new SharedInformerFactory(client);
        var informer = factory.sharedIndexInformerFor(
                from -> core.listNamespacedConfigMap(NAMESPACE)
                        .labelSelector("app=cached")
                        .resourceVersion(from.resourceVersion)
                        .timeoutSeconds(from.timeoutSeconds)
                        .watch(from.watch)
                        .buildCall(null),
                V1ConfigMap.class,
                V1ConfigMapList.class);
        informer.addEventHandler(new ResourceEventHandler<>() {
            @Override
            public void onAdd(V1ConfigMap map) {
                heard.add("added " + map.getData());
            }

            @Override
            public void onUpdate(V1ConfigMap old, V1ConfigMap map) {
                heard.add("updated " + old.getData() + " to " + map.getData());
            }

            @Override
            public void onDelete(V1ConfigMap map, boolean wasMissed) {
                heard.add((wasMissed ? "missed " : "deleted ") + map.getData());
            }
        });
        factory.startAllRegisteredInformers();
        reportNext("informer");
        changeAndDelete("cached");
        reportNext("informer");
        reportNext("informer");
        report("informer's cache", informer.getIndexer().listKeys());
        factory.stopAllRegisteredInformers();
    }

    private void changeAndDelete(String name) throws ApiException {
        configMaps.update(Samples.configMap(name, "fast")).throwsApiException();
        configMaps.delete(NAMESPACE, name).throwsApiException();
    }

    private void scaleAndWait() throws ApiException {
        apps.createNamespacedDeployment(NAMESPACE, Samples.deployment("scaled")).execute();
        V1Scale wanted = new V1Scale().metadata(Samples.named("scaled")).spec(new V1ScaleSpec().replicas(3));
        V1Scale scaled = apps.replaceNamespacedDeploymentScale("scaled", NAMESPACE, wanted)
                .execute();
        report("scaled", scaled.getSpec().getReplicas());
        V1Scale scale = await(
                apps.readNamespacedDeploymentScale("scaled", NAMESPACE)::execute,
                it -> it.getStatus().getReplicas() == 3);
        report("scale", scale.getStatus().toJson());
        apps.deleteNamespacedDeployment("scaled", NAMESPACE).execute();
        var pods = core.listNamespacedPod(NAMESPACE).labelSelector("app=scaled");
        report("pods after deletion", await(() -> pods.execute().getItems(), List::isEmpty));
    }

    private void leaderElection() throws ApiException, InterruptedException {
        LeaderElector ann = campaign("ann");
        reportNext("election");
        LeaderElector bob = campaign("bob");
        reportNext("election");
        ann.close();
        reportNext("election");
        V1Lease lease = new CoordinationV1Api(client)
                .readNamespacedLease("leader", NAMESPACE)
                .execute();
        report("lease's holder", lease.getSpec().getHolderIdentity());
        bob.close();
    }

    private LeaderElector campaign(String name) {
        LeaseLock lock = new LeaseLock(NAMESPACE, "leader", name, client);
        LeaderElector elector = new LeaderElector(
                new LeaderElectionConfig(lock, Duration.ofSeconds(30), Duration.ofSeconds(20), Duration.ofMillis(200)));
        Consumer<String> onNewLeader = leader -> {
            if (leader != null && !leader.isEmpty() && !leader.equals(name)) {
                heard.add(name + " follows " + leader);
            }
        };
        new Thread(() -> elector.run(() -> heard.add(name + " leads"), () -> {}, onNewLeader)).start();
        return elector;
    }

    /** The client sends {@code {}} for each map that is left unset, and Kubernetes takes an empty overhead for one. */
    private void emptyMaps() throws Exception {
        V1Pod pod = Samples.pod("plain", "true");
        pod.getSpec().overhead(new V1PodSpec().getOverhead());
        report("pod with an empty overhead", refusal(core.createNamespacedPod(NAMESPACE, pod)::execute));
    }

    private void eviction() throws Exception {
        core.createNamespacedPod(NAMESPACE, Samples.pod("guarded", "true")).execute();
        // No budget guards a pod that is pending.
        var running = core.patchNamespacedPodStatus("guarded", NAMESPACE, new V1Patch("""
                {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}"""));
        PatchUtils.patch(V1Pod.class, () -> running.buildCall(null), V1Patch.PATCH_FORMAT_JSON_MERGE_PATCH, client);
        PolicyV1Api policy = new PolicyV1Api(client);
        var spec = new V1PodDisruptionBudgetSpec()
                .selector(Samples.selecting("guarded"))
                .minAvailable(new IntOrString(1));
        policy.createNamespacedPodDisruptionBudget(
                        NAMESPACE,
                        new V1PodDisruptionBudget()
                                .metadata(Samples.named("guarded"))
                                .spec(spec))
                .execute();
        await(
                policy.readNamespacedPodDisruptionBudget("guarded", NAMESPACE)::execute,
                it -> it.getStatus().getCurrentHealthy() == 1);
        var eviction = core.createNamespacedPodEviction(
                "guarded", NAMESPACE, new V1Eviction().metadata(Samples.named("guarded")));
        report("eviction under a budget", refusal(eviction::execute));
        policy.deleteNamespacedPodDisruptionBudget("guarded", NAMESPACE).execute();
        // The client would read the answer, which is a Status, as an Eviction.
        report("eviction", client.execute(eviction.buildCall(null)).getStatusCode());
        report("evicted pod", refusal(core.readNamespacedPod("guarded", NAMESPACE)::execute));
    }

    /** This client accepts nothing but protobuf. */
    private void protobuf() throws Exception {
        var proto = new ProtoClient(client);
        String path = "/api/v1/namespaces/" + NAMESPACE + "/configmaps";
        var metadata = Meta.ObjectMeta.newBuilder().setName("wire").putLabels("form", "protobuf");
        V1.ConfigMap sent = V1.ConfigMap.newBuilder()
                .setMetadata(metadata)
                .putData("port", "80")
                .build();
        report(
                "protobuf create",
                proto.create(sent, path, "v1", "ConfigMap").object.getDataMap());
        V1.ConfigMapList list = proto.<V1.ConfigMapList>list(
                        V1.ConfigMapList.newBuilder(), path + "?labelSelector=form%3Dprotobuf")
                .object;
        report("protobuf list", list.getItemsCount() + " " + list.getItems(0).getDataMap());
        Meta.Status deleted = proto.delete(V1.ConfigMap.newBuilder(), path + "/wire").status;
        report("protobuf delete", deleted.getStatus());
        Meta.Status absent = proto.get(V1.ConfigMap.newBuilder(), path + "/wire").status;
        report("protobuf get", absent.getCode() + " " + absent.getMessage());
    }

    private void reportNext(String subject) throws InterruptedException {
        report(subject, Objects.requireNonNull(heard.poll(PATIENCE.toSeconds(), SECONDS), subject + " was silent"));
    }

    private static String refusal(Callable<?> request) throws Exception {
        try {
            throw new AssertionError("the request was not refused: " + request.call());
        } catch (ApiException refused) {
            V1Status status = V1Status.fromJson(refused.getResponseBody());
            return status.getCode() + " " + status.getReason() + " " + status.getMessage();
        }
    }
}
