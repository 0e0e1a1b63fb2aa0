package conformance;

import io.kubernetes.client.openapi.models.V1ConfigMap;
import io.kubernetes.client.openapi.models.V1Container;
import io.kubernetes.client.openapi.models.V1Deployment;
import io.kubernetes.client.openapi.models.V1DeploymentSpec;
import io.kubernetes.client.openapi.models.V1EnvVar;
import io.kubernetes.client.openapi.models.V1Job;
import io.kubernetes.client.openapi.models.V1JobSpec;
import io.kubernetes.client.openapi.models.V1LabelSelector;
import io.kubernetes.client.openapi.models.V1ObjectMeta;
import io.kubernetes.client.openapi.models.V1Pod;
import io.kubernetes.client.openapi.models.V1PodSpec;
import io.kubernetes.client.openapi.models.V1PodTemplateSpec;
import java.util.List;

/** The objects that the program makes. Each is labelled {@code app=NAME}. */
final class Samples {
    private Samples() {}

    static V1ObjectMeta named(String name) {
        return new V1ObjectMeta().namespace(Main.NAMESPACE).name(name).putLabelsItem("app", name);
    }

    static V1LabelSelector selecting(String name) {
        return new V1LabelSelector().putMatchLabelsItem("app", name);
    }

    static V1ConfigMap configMap(String name, String mode) {
        return new V1ConfigMap()
                .apiVersion("v1")
                .kind("ConfigMap")
                .metadata(named(name))
                .putDataItem("mode", mode);
    }

    static V1Pod pod(String name, String script) {
        V1Container container = container("app")
                .command(List.of("sh", "-c", script))
                .addEnvItem(new V1EnvVar().name("GREETING").value("hello"));
        return new V1Pod()
                .metadata(named(name))
                .spec(new V1PodSpec()
                        .addContainersItem(container)
                        .restartPolicy("Never")
                        .overhead(null));
    }

    static V1Job job(String name, String script) {
        V1PodTemplateSpec template =
                new V1PodTemplateSpec().spec(pod(name, script).getSpec());
        return new V1Job().metadata(named(name)).spec(new V1JobSpec().template(template));
    }

    static V1Deployment deployment(String name) {
        V1PodSpec pod = new V1PodSpec().containers(List.of(container("app"), container("proxy")));
        V1PodTemplateSpec template =
                new V1PodTemplateSpec().metadata(named(name)).spec(pod);
        V1DeploymentSpec spec =
                new V1DeploymentSpec().replicas(2).selector(selecting(name)).template(template);
        return new V1Deployment().metadata(named(name)).spec(spec);
    }

    private static V1Container container(String name) {
        return new V1Container().name(name).image(name + ":1");
    }
}
