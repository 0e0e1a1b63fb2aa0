//! The client's conformance suites: its own tests on upstream, and its build with other Kubernetes types.

use std::fs;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::go;
use crate::reference::Reference;
use crate::shell::{cargo, output, root};
use crate::tally::Tally;

const GUIDE: &str = "docs/client.md";
/// Where the guide expects this repository.
const CHECKOUT: &str = "../kubeloom/";

/// A release with no aggregated discovery, strict field validation or server-side apply.
const OLD_RELEASE: &str = "1.17.5";
/// Discovery, get, patch and scale.
const OLD_RELEASE_TESTS: &[&str] = &[
    "discovery::every_form_of_a_name_resolves",
    "discovery::a_kind_is_found_only_in_its_own_version_and_alike_in_both_forms_of_discovery",
    "errors::an_object_is_not_absent_because_it_was_sought_in_the_wrong_place",
    "verbs::an_object_is_created_read_replaced_and_deleted",
    "verbs::the_server_patches_as_the_offline_functions_do",
    "verbs::subresources_are_read_and_written",
    "waits::scaling_honours_its_precondition_and_dry_run",
];

/// The Go program that stands for election with client-go.
const ELECTOR: &str = "elector";

/// What the client's doc tests are made of.
const EXAMPLE_FILES: [&str; 3] = ["crates/kubeloom/src/*.rs", "README.md", "docs/*.md"];
const EXAMPLES_PACKAGE: &str = "[workspace]\n[package]\nname = 'client-examples'\nedition = '2024'\n";
/// What the guides have users add for types and controllers of their own, and for paused time.
const EXAMPLES_EXTRAS: &str = "serde = '1'
kube = { version = '5', default-features = false, features = ['derive', 'runtime'] }
[features]
default = ['tokio/test-util']
";

/// Every test of the client, the comparison of its apply with kubectl's, and its election beside client-go's.
pub fn on_upstream() -> Result<Tally> {
    let reference = Reference::start()?;
    let mut tally = test(Some(&reference), &["--tests"])?;
    tally += test(Some(&reference), &["--test", "kubectl"])?;
    go::build("./elector", ELECTOR)?;
    tally += test(Some(&reference), &["--test", "client_go"])?;
    Ok(tally)
}

pub fn on_old_upstream() -> Result<Tally> {
    let selection = [&["--test", "it", "--", "--exact"], OLD_RELEASE_TESTS].concat();
    let tally = test(Some(&Reference::start_release(OLD_RELEASE)?), &selection)?;
    ensure!(tally.passed + tally.failed == OLD_RELEASE_TESTS.len(), "some of {OLD_RELEASE_TESTS:?} do not exist");
    Ok(tally)
}

/// A `kube::runtime` controller with a finalizer, on the embedded cluster.
pub fn operator_on_server() -> Result<Tally> {
    let tally = test(None, &["--test", "it", "operator::"])?;
    ensure!(tally.passed + tally.failed > 0, "the client has no tests under `operator`");
    Ok(tally)
}

/// A program chooses k8s-openapi's version, and the types of some fields differ with it.
pub fn builds() -> Result<Tally> {
    let mut tally = Tally::default();
    for feature in ["k8s-openapi/earliest", "k8s-openapi/latest"] {
        let mut check = cargo();
        check.args(["check", "--quiet", "--package", "kubeloom", "--features", feature]);
        // Empty, so that it overrides the workspace's choice and leaves it to the feature.
        let builds = check.env("K8S_OPENAPI_ENABLED_VERSION", "").status()?.success();
        tally.check(builds, &format!("the client does not build with {feature}"));
    }
    tally.check(examples_compile()?, "the examples do not compile with the dependencies that docs/client.md gives");
    Ok(tally)
}

/// The `[dependencies]` that the guide gives users, with the path of this checkout.
pub fn documented_dependencies() -> Result<String> {
    let page = fs::read_to_string(root().join(GUIDE))?;
    let block = page.split("```toml\n").skip(1).find(|block| block.starts_with("[dependencies]"));
    let (block, _) =
        block.and_then(|rest| rest.split_once("```")).with_context(|| format!("{GUIDE} shows no dependencies"))?;
    ensure!(block.contains(CHECKOUT), "{GUIDE} does not take kubeloom from {CHECKOUT}");
    Ok(block.replace(CHECKOUT, &format!("{}/", root().display())))
}

/// Checks the examples as a crate that depends on the client as users are told to. `cargo test --doc` cannot, because
/// the client's own tests choose another version of k8s-openapi.
fn examples_compile() -> Result<bool> {
    let dependencies = documented_dependencies()?;
    let files = output(Command::new("git").current_dir(root()).arg("ls-files").args(EXAMPLE_FILES))?;
    let mut source = String::from("#![allow(unused)]\n");
    for (number, file) in files.lines().enumerate() {
        for (line, code) in examples(&fs::read_to_string(root().join(file))?, file.ends_with(".rs")) {
            source += &format!("fn example_{number}_{line}() {{ // {file}:{line}\n{code}\n}}\n");
        }
    }
    ensure!(source.contains("docs/client.md") && source.contains("lib.rs"), "the examples were not found");
    let folder = root().join("target/client-examples");
    fs::create_dir_all(folder.join("src"))?;
    fs::write(folder.join("Cargo.toml"), format!("{EXAMPLES_PACKAGE}{dependencies}{EXAMPLES_EXTRAS}"))?;
    fs::write(folder.join("src/lib.rs"), source)?;
    fs::copy(root().join("Cargo.lock"), folder.join("Cargo.lock"))?;
    let mut check = cargo();
    check.args(["check", "--quiet", "--manifest-path"]).arg(folder.join("Cargo.toml"));
    check.arg("--target-dir").arg(root().join("target"));
    Ok(check.env("K8S_OPENAPI_ENABLED_VERSION", "").status()?.success())
}

/// The Rust blocks of a page or of a source file's docs, each with its line and as the body of a function.
fn examples(text: &str, is_source: bool) -> Vec<(usize, String)> {
    let lines = text.lines().zip(1..).filter_map(|(line, number)| match is_source {
        true => ["///", "//!"].iter().find_map(|it| line.trim().strip_prefix(it)).map(|doc| (doc.trim(), number)),
        false => Some((line, number)),
    });
    let (mut lines, mut examples) = (lines, Vec::new());
    while let Some((fence, number)) = lines.find(|(line, _)| line.starts_with("```")) {
        let block = lines.by_ref().map(|(line, _)| line).take_while(|line| *line != "```");
        let code: Vec<_> = block.map(|line| line.strip_prefix("# ").unwrap_or(line)).collect();
        if matches!(&fence[3..], "rust" | "rust,no_run" | "no_run") || is_source && fence == "```" {
            // As in rustdoc, an example that uses `?` ends with an `Ok` that names its error.
            examples.push((number, format!("let _ = || {{\n{}\n}};", code.join("\n"))));
        }
    }
    examples
}

/// With no reference, each test starts an embedded cluster.
fn test(reference: Option<&Reference>, selection: &[&str]) -> Result<Tally> {
    let mut cargo = cargo();
    cargo.args(["test", "--quiet", "--no-fail-fast", "--package", "kubeloom"]).args(selection);
    match reference {
        Some(reference) => cargo
            .env("KUBELOOM_TEST_KUBECONFIG", reference.kubeconfig())
            .env("KUBELOOM_TEST_KUBECTL", reference.program("kubectl"))
            .env("KUBELOOM_TEST_ELECTOR", go::programs().join(ELECTOR)),
        None => cargo.env_remove("KUBELOOM_TEST_KUBECONFIG"),
    };
    let done = cargo.stderr(Stdio::inherit()).output().context("cannot run cargo")?;
    let report = String::from_utf8_lossy(&done.stdout);
    let mut tally = Tally::default();
    report.lines().filter_map(summary).for_each(|binary| tally += binary);
    if !done.status.success() {
        println!("{report}");
        ensure!(tally.failed > 0, "cargo test failed with {}", done.status);
    }
    Ok(tally)
}

/// Reads a line such as `test result: ok. 9 passed; 0 failed; 0 ignored`.
fn summary(line: &str) -> Option<Tally> {
    let mut counts = line.strip_prefix("test result: ")?.split(' ').filter_map(|word| word.parse().ok());
    Some(Tally { passed: counts.next()?, failed: counts.next()? })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_guide_shows_dependencies_with_the_cluster() {
        assert!(super::documented_dependencies().unwrap().contains(r#"crates/kubeloom", features = ["cluster"]"#));
    }
}
