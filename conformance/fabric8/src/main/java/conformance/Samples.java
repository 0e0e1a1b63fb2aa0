package conformance;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerBuilder;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.LabelSelectorBuilder;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.DeploymentBuilder;
import io.fabric8.kubernetes.api.model.apps.DeploymentSpec;
import io.fabric8.kubernetes.api.model.apps.DeploymentSpecBuilder;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.batch.v1.JobBuilder;
import io.fabric8.kubernetes.api.model.batch.v1.JobSpecBuilder;
import java.util.Map;

/** The objects that the program makes. Each is labelled {@code app=NAME}. */
final class Samples {
    private Samples() {}

    static ObjectMeta named(String name) {
        return new ObjectMetaBuilder().withName(name).addToLabels("app", name).build();
    }

    static LabelSelector selecting(String name) {
        return new LabelSelectorBuilder().addToMatchLabels("app", name).build();
    }

    static ConfigMap configMap(String name, String mode) {
        return new ConfigMapBuilder()
                .withMetadata(named(name))
                .withData(Map.of("mode", mode))
                .build();
    }

    static Pod pod(String name, String script) {
        Container container = new ContainerBuilder(container("app"))
                .withCommand("sh", "-c", script)
                .addToEnv(new EnvVar("GREETING", "hello", null))
                .build();
        PodSpec spec = new PodSpecBuilder()
                .withContainers(container)
                .withRestartPolicy("Never")
                .build();
        return new PodBuilder().withMetadata(named(name)).withSpec(spec).build();
    }

    static Job job(String name, String script) {
        PodTemplateSpec template = new PodTemplateSpec(null, pod(name, script).getSpec());
        return new JobBuilder()
                .withMetadata(named(name))
                .withSpec(new JobSpecBuilder().withTemplate(template).build())
                .build();
    }

    static Deployment deployment(String name) {
        PodSpec pod = new PodSpecBuilder()
                .withContainers(container("app"), container("proxy"))
                .build();
        DeploymentSpec spec = new DeploymentSpecBuilder()
                .withReplicas(2)
                .withSelector(selecting(name))
                .withTemplate(new PodTemplateSpec(named(name), pod))
                .build();
        return new DeploymentBuilder().withMetadata(named(name)).withSpec(spec).build();
    }

    private static Container container(String name) {
        return new ContainerBuilder().withName(name).withImage(name + ":1").build();
    }
}
