package conformance;

import static conformance.Main.report;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.server.mock.KubernetesMockServer;
import io.fabric8.mockwebserver.MockWebServer;
import java.io.File;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Pattern;

/**
 * Looks for the calls that docs/other-clients.md says Fabric8 lacks. It prints each public method of the client and of
 * the mock server whose name, or whose class's name, has one of the words that such a call would.
 */
final class Absences {
    private final Set<String> methods = new TreeSet<>();

    void run() throws Exception {
        for (Class<?> member : List.of(KubernetesClient.class, KubernetesMockServer.class, MockWebServer.class)) {
            readJarOf(member);
        }
        search("own write", "(Informer|Store|Indexer|Lister)\\..*(wait|until|sync|version)");
        search("diff", "diff|compare");
        search("prune", "prun|applyset");
        search("rollback", "rollback|undo|revert");
        search("cordon, taint, drain", "cordon|schedulable|taint|drain");
        search("precondition", "precondition|uid");
        search("condition", "condition");
        search("event", "recorder|record.*event|broadcast");
        search("idleness", "idle|quiesc|settle");
        search("clock", "clock|advance");
        search("dump", "dump|describe|diagnos");
    }

    /** Leaves out the JUnit extension, which cannot be loaded without JUnit. */
    private void readJarOf(Class<?> member) throws Exception {
        File path = new File(
                member.getProtectionDomain().getCodeSource().getLocation().toURI());
        try (JarFile jar = new JarFile(path)) {
            for (String entry : jar.stream()
                    .map(JarEntry::getName)
                    .filter(it -> it.endsWith(".class") && !it.contains("MockServerExtension"))
                    .toList()) {
                String name = entry.replaceFirst("\\.class$", "").replace('/', '.');
                Class<?> type = Class.forName(name, false, member.getClassLoader());
                for (Method method : type.getDeclaredMethods()) {
                    if (Modifier.isPublic(type.getModifiers()) && Modifier.isPublic(method.getModifiers())) {
                        methods.add(type.getSimpleName() + "." + method.getName());
                    }
                }
            }
        }
    }

    private void search(String subject, String words) {
        var matches = Pattern.compile(words, Pattern.CASE_INSENSITIVE).asPredicate();
        report("methods, " + subject, methods.stream().filter(matches).toList());
    }
}
