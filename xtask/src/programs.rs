//! Programs written with Fabric8, the official Java client and client-go.
//!
//! Each prints a line for each thing that it finds. Its `control-plane` part must print on our cluster what it prints on
//! upstream. Upstream has no kubelet, so what its `kubelet` part must print is written down.
//! Fabric8's also makes each call that the client's guide names, some of them in a third part.

mod table;

use std::ffi::OsString;
use std::fs::read_to_string;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::go;
use crate::reference::Reference;
use crate::server::{Server, binary};
use crate::shell::{output, path_with, quietly, root};
use crate::tally::Tally;

const FIXTURES: &str = "conformance/fixtures";
const BUILT: &str = "target/conformance";
/// A client that gets an answer that it does not expect may wait for ever.
const TIME_LIMIT: &str = "5m";
const TESTING_GUIDE: &str = "docs/testing.md";

pub fn fabric8() -> Result<Tally> {
    let mut tally = table::calls_are_in("Fabric8", "conformance/fabric8/src/main/java")?;
    let program = Program::java("fabric8")?;
    tally += program.check()?;
    let server = Server::running_commands()?;
    tally += program.check_written_down("fabric8", &server.kubeconfig())?;
    let test = "conformance/fabric8/src/test/java/conformance/ClusterTest.java";
    tally += guide("java", test, maven("fabric8").arg("test"))?;
    Ok(tally)
}

pub fn java() -> Result<Tally> {
    Program::java("java")?.check()
}

pub fn go() -> Result<Tally> {
    let mut tally = Program::go()?.check()?;
    tally += guide("go", "conformance/go/cluster_test.go", go::tool().args(["test", "-count=1"]))?;
    Ok(tally)
}

/// A command line, which lacks only the part to run.
struct Program(Vec<OsString>);

impl Program {
    fn java(module: &str) -> Result<Self> {
        quietly(maven(module).args(["compile", "dependency:build-classpath"]))?;
        let built = root().join(BUILT).join(module);
        let classes = format!("{}:{}", built.join("classes").display(), read_to_string(built.join("classpath"))?);
        // The optimizing compiler only costs a program this short.
        Ok(Self(["java", "-XX:TieredStopAtLevel=1", "-cp", &classes, "conformance.Main"].map(Into::into).into()))
    }

    fn go() -> Result<Self> {
        Ok(Self(vec![go::build(".", "client")?.into()]))
    }

    fn check(&self) -> Result<Tally> {
        let (server, reference) = (Server::start()?, Reference::start()?);
        let control_plane = |kubeconfig: PathBuf| {
            furnish(&reference.program("kubectl"), &kubeconfig)?;
            self.run("control-plane", &kubeconfig)
        };
        let expected = control_plane(reference.kubeconfig()).context("on upstream")?;
        let mut tally = compare(&expected, &control_plane(server.kubeconfig())?);
        let server = Server::running_commands()?;
        let with_certificate = certified(&reference.program("kubectl"), &server.kubeconfig())?;
        tally += self.check_written_down("kubelet", &with_certificate)?;
        Ok(tally)
    }

    fn check_written_down(&self, part: &str, kubeconfig: &Path) -> Result<Tally> {
        let expected = read_to_string(root().join(FIXTURES).join(part).with_extension("out"))?;
        Ok(compare(&expected, &self.run(part, kubeconfig)?))
    }

    fn run(&self, part: &str, kubeconfig: &Path) -> Result<String> {
        let printed =
            quietly(Command::new("timeout").arg(TIME_LIMIT).args(&self.0).arg(part).env("KUBECONFIG", kubeconfig))?;
        ensure!(!printed.is_empty(), "the part {part} printed nothing");
        Ok(printed)
    }
}

/// Loads what the programs expect to find.
fn furnish(kubectl: &Path, kubeconfig: &Path) -> Result<()> {
    let kubectl = || kubectl_on(kubectl, kubeconfig);
    output(kubectl().args(["apply", "--filename"]).arg(root().join(FIXTURES).join("cluster.yaml")))?;
    output(kubectl().args(["wait", "--for=condition=Established", "crd", "--all"])).map(drop)
}

/// Another administrator's kubeconfig. It holds a certificate and its key, where the first holds a token.
fn certified(kubectl: &Path, kubeconfig: &Path) -> Result<PathBuf> {
    let request = ["get", "--raw", "/kubeloom/v1/kubeconfig?user=ann&group=system:masters"];
    let path = kubeconfig.with_file_name("ann");
    std::fs::write(&path, output(kubectl_on(kubectl, kubeconfig).args(request))?)?;
    Ok(path)
}

fn kubectl_on(program: &Path, kubeconfig: &Path) -> Command {
    let mut kubectl = Command::new(program);
    kubectl.env("KUBECONFIG", kubeconfig).env("KUBECACHEDIR", kubeconfig.with_file_name("cache"));
    kubectl.env("KUBERC", "off");
    kubectl
}

/// Counts each line as a check.
fn compare(expected: &str, printed: &str) -> Tally {
    let (mut expected, mut printed, mut tally) = (expected.lines(), printed.lines(), Tally::default());
    loop {
        match (expected.next(), printed.next()) {
            (None, None) => return tally,
            (expected, printed) if expected == printed => tally.passed += 1,
            (expected, printed) => {
                println!("FAIL\n- {}\n+ {}", expected.unwrap_or_default(), printed.unwrap_or_default());
                tally.failed += 1;
            }
        }
    }
}

/// The guide's example in `language` must be the end of the file `test`, which `runner` must pass.
fn guide(language: &str, test: &str, runner: &mut Command) -> Result<Tally> {
    let page = read_to_string(root().join(TESTING_GUIDE))?;
    let example = page.split_once(&format!("```{language}\n")).and_then(|(_, rest)| rest.split_once("```"));
    let (example, _) = example.with_context(|| format!("{TESTING_GUIDE} has no example in {language}"))?;
    let source = read_to_string(root().join(test))?;
    ensure!(
        !example.is_empty() && source.ends_with(example),
        "the example in {TESTING_GUIDE} is not the end of {test}"
    );

    let kubeloom = binary("dev")?;
    quietly(runner.env("PATH", path_with(kubeloom.parent().context("the binary is in no folder")?)?))?;
    Ok(Tally { passed: 1, failed: 0 })
}

fn maven(module: &str) -> Command {
    let mut maven = Command::new("mvn");
    maven.current_dir(root().join("conformance")).args(["--batch-mode", "--quiet", "--projects", module]);
    maven
}
