//! `kubeloom envtest`, and the programs that it stands in for, started as envtest starts them.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;

use rustix::process::Signal;
use serde_json::json;
use tempfile::{TempDir, tempdir};

use crate::process::{Ended, KUBELOOM, Kubeloom};

/// Runs `script` under `kubeloom envtest`, with a temporary folder of its own, which it has to leave empty.
fn under_envtest(script: &str) -> Ended {
    let (scratch, mut command) = (tempdir().unwrap(), Command::new(KUBELOOM));
    command.env("TMPDIR", scratch.path()).env("USE_EXISTING_CLUSTER", "true");
    let ended = Kubeloom::start_through(command, &["envtest", "--", "sh", "-ec", script], "").end();
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 0, "{ended:?}");
    ended
}

/// A folder of installed programs, and the files that they are started with.
struct Plane(TempDir);

impl Plane {
    fn install(flags: &[&str]) -> Self {
        let plane = Self(tempdir().unwrap());
        let ended = Kubeloom::run(&[&["envtest", "--install", &plane.path("bin")], flags].concat(), "");
        assert_eq!(ended.stdout.trim_end(), plane.path("bin"), "{ended:?}");
        fs::write(plane.path("tokens"), "\u{feff}secret,ann,1,\"ops,system:masters\"\r\n\r\n").unwrap();
        plane
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    fn start(&self, program: &str, arguments: &[&str]) -> Kubeloom {
        Kubeloom::start_through(Command::new(self.path(&format!("bin/{program}"))), arguments, "")
    }

    fn etcd(&self) -> (Kubeloom, String) {
        let mut etcd =
            self.start("etcd", &["--listen-client-urls", "http://localhost:0", "--data-dir", &self.path("etcd")]);
        let url = url_of(&mut etcd);
        (etcd, url)
    }

    /// Writes its kubeconfig too.
    fn api_server(&self, flags: &[&str]) -> Kubeloom {
        let files = ["--secure-port=0", "--cert-dir", &self.path("certs"), "--token-auth-file", &self.path("tokens")];
        let mut server = self.start("kube-apiserver", &[&files, flags].concat());
        let cluster = json!({"server": url_of(&mut server), "certificate-authority": self.path("certs/apiserver.crt")});
        let config = json!({
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
            "clusters": [{"name": "c", "cluster": cluster}],
            "users": [{"name": "u", "user": {"token": "secret"}}],
        });
        fs::write(self.path("kubeconfig"), config.to_string()).unwrap();
        server
    }

    fn kubectl(&self, line: &str) -> String {
        let kubeconfig = self.path("kubeconfig");
        let ended = self
            .start("kubectl", &Vec::from_iter(["--kubeconfig", &kubeconfig].into_iter().chain(line.split(' '))))
            .end();
        assert_eq!(ended.code, 0, "{ended:?}");
        ended.stdout
    }
}

fn url_of(server: &mut Kubeloom) -> String {
    server.says("kubeloom is serving as").rsplit(' ').next().unwrap().into()
}

#[test]
fn the_command_finds_the_programs_and_gives_its_code() {
    let ended = under_envtest(
        r#"test "$TEST_ASSET_ETCD $TEST_ASSET_KUBECTL" = "$KUBEBUILDER_ASSETS/etcd $KUBEBUILDER_ASSETS/kubectl"
        test "$ENVTEST_USE_ENV-$USE_EXISTING_CLUSTER" = true-
        "$TEST_ASSET_ETCD" --help >/dev/null
        "$TEST_ASSET_KUBE_APISERVER" --version
        "$TEST_ASSET_KUBE_APISERVER" --help
        exit 7"#,
    );
    assert_eq!((ended.code, ended.stdout.lines().next()), (7, Some("Kubernetes v1.34.3")), "{ended:?}");
    assert!(ended.stdout.contains("\n  --secure-port\n") && !ended.stdout.contains("--insecure-port"));
    assert_eq!(Kubeloom::run(&["envtest", "sh", "-c", "exit 3", "--nodes"], "").code, 3);
    assert_eq!(Kubeloom::run(&["envtest", "--", "/no/such/program"], "").code, 127);
}

/// The server holds the test's stdout, so this would not return if it lived on.
#[test]
fn a_server_that_the_command_abandons_is_ended_and_cleared_away() {
    let ended = under_envtest(
        r#"folder=$TMPDIR/k8s_test_framework_1
        mkdir "$folder"
        "$TEST_ASSET_KUBE_APISERVER" --secure-port=0 --cert-dir="$folder" 2>"$folder/log" &
        until grep -qs serving "$folder/log"; do kill -0 $!; sleep 0.02; done
        kill -KILL $$"#,
    );
    assert_eq!(ended.code, 137, "{ended:?}");
}

#[test]
fn a_refusal_that_the_suite_has_thrown_away_is_told_once() {
    let ended = under_envtest(
        r#"for try in 1 2; do "$TEST_ASSET_KUBE_APISERVER" --audit-log-path=- 2>/dev/null || true; done"#,
    );
    let [said] = Vec::from_iter(ended.stderr.lines())[..] else { panic!("{ended:?}") };
    assert!(said.contains("as kube-apiserver: kubeloom cannot honour --audit-log-path=-"), "{said}");
}

#[test]
fn the_flags_and_the_installed_settings_shape_the_cluster() {
    let plane = Plane::install(&["--controllers", "deployment,replicaset", "--nodes", "1"]);
    let _server =
        plane.api_server(&["--disable-admission-plugins=ServiceAccount", "--service-cluster-ip-range", "10.7.0.0/24"]);
    assert_eq!(plane.kubectl("get service kubernetes -o jsonpath={.spec.clusterIP}"), "10.7.0.1");
    plane.kubectl("create deployment web --image nginx");
    plane.kubectl("rollout status deployment/web");
    assert_eq!(plane.kubectl("get serviceaccounts -A -o name"), "");
}

#[test]
fn the_objects_outlast_an_api_server_and_not_its_etcd() {
    let plane = Plane::install(&[]);
    let (_etcd, url) = plane.etcd();
    let (mut socket, mut health) = (TcpStream::connect(url.trim_start_matches("http://")).unwrap(), String::new());
    socket.write_all(b"GET /health HTTP/1.0\r\n\r\n").unwrap();
    socket.read_to_string(&mut health).unwrap();
    assert!(health.contains(" 200 ") && health.ends_with(r#"{"health":"true"}"#), "{health}");

    for name in ["first", "second"] {
        let server = plane.api_server(&["--etcd-servers", &url]);
        plane.kubectl(&format!("create configmap {name}"));
        plane.start("kube-apiserver", &["--etcd-servers", &url]).end().assert_refused(&["another API server"]);
        assert_eq!(server.stop(Signal::TERM).code, 0);
    }
    let server = plane.api_server(&["--etcd-servers", &url]);
    assert_eq!(plane.kubectl("get configmaps -o name"), "configmap/first\nconfigmap/second\n");
    drop(server);
    let _server = plane.api_server(&["--etcd-servers", &url, "--etcd-prefix=/other"]);
    assert_eq!(plane.kubectl("get configmaps -o name"), "");
}

#[test]
fn a_start_that_cannot_be_honoured_names_its_flag() {
    let plane = Plane::install(&[]);
    for (flag, cause) in [
        ("--bind-address=0.0.0.0", "loopback only"),
        ("--authorization-mode=Node,RBAC", "--authorization-mode=Node"),
        ("--service-cluster-ip-range=fd00::/108", "IPv4"),
        ("--service-node-port-range=9-1", "--service-node-port-range=9-1"),
        ("--feature-gates=ImageVolume=true", "--feature-gates=ImageVolume=true"),
        ("--enable-admission-plugins=NodeRestriction", "NodeRestriction"),
        ("--client-ca-file=/no/such/file", "--client-ca-file=/no/such/file"),
        ("--secure-port=https", "--secure-port=https"),
    ] {
        plane.start("kube-apiserver", &["--secure-port=0", flag]).end().assert_refused(&[cause]);
    }
}

#[test]
fn an_install_replaces_its_own_links_and_nothing_else() {
    let plane = Plane::install(&["--nodes=2"]);
    assert_eq!(Kubeloom::run(&["envtest", "--install", &plane.path("bin")], "").code, 0);
    assert!(fs::read_to_string(plane.path("bin/kubeloom-envtest.json")).unwrap().contains(r#""nodes": 0"#));

    fs::write(plane.path("kubectl"), "upstream's").unwrap();
    Kubeloom::run(&["envtest", "--install", &plane.path("")], "").assert_refused(&["kubectl is there already"]);
    assert!(!Path::new(&plane.path("etcd")).is_symlink());
}

#[test]
fn a_sandbox_says_which_controller_its_workloads_lack() {
    let ended = Kubeloom::run(&["sandbox", "-f", crate::process::SHOP, "--controllers", "all,-replicaset"], "");
    ended.assert_refused(&["the controller replicaset is not running"]);
}
