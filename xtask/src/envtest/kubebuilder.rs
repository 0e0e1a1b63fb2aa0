//! A new kubebuilder project with an API in two versions and all three kinds of webhook, tested by its own Makefile.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::ControlPlane;
use crate::go;
use crate::shell::{output, quietly, root};

const KUBEBUILDER: &str = "sigs.k8s.io/kubebuilder/v4@v4.16.0";
const SCAFFOLD: [&str; 4] = [
    "init --project-name fleet --domain example.com --repo example.com/fleet",
    "create api --group ship --version v1 --kind Frigate --resource --controller --make=false",
    "create api --group ship --version v2 --kind Frigate --resource --controller=false --make=false",
    "create webhook --group ship --version v1 --kind Frigate --defaulting --programmatic-validation --conversion \
     --spoke v2 --make=false",
];

const WEBHOOKS: &str = "internal/webhook/v1/frigate_webhook.go";
const CONVERSION: &str = "api/v2/frigate_conversion.go";
/// What a user would fill in: a file, the scaffold's text, and ours.
const EDITS: [(&str, &str, &str); 6] = [
    ("api/v2/frigate_types.go", r#"Foo *string `json:"foo"#, r#"Bar *string `json:"bar"#),
    (CONVERSION, "// dst.Spec.Size = src.Spec.Replicas", "dst.Spec.Foo = src.Spec.Bar"),
    (CONVERSION, "// dst.Spec.Replicas = src.Spec.Size", "dst.Spec.Bar = src.Spec.Foo"),
    (WEBHOOKS, r#""context""#, r#""context"; "errors""#),
    (
        WEBHOOKS,
        "// TODO(user): fill in your defaulting logic.",
        r#"if obj.Spec.Foo == nil { obj.Spec.Foo = new("defaulted") }"#,
    ),
    (
        WEBHOOKS,
        "// TODO(user): fill in your validation logic upon object creation.",
        r#"if foo := obj.Spec.Foo; foo != nil && *foo == "sunk" { return nil, errors.New("a frigate must float") }"#,
    ),
];
const OUR_SPECS: &str = "conformance/go/testdata/kubebuilder/through_server_test.go";
/// The packages whose suites start a control plane.
const SUITES: [&str; 2] = ["example.com/fleet/internal/controller", "example.com/fleet/internal/webhook/v1"];

pub(super) fn run(control_plane: &ControlPlane) -> Result<()> {
    let project = TempDir::with_prefix("kubeloom-kubebuilder-")?;
    scaffold(project.path())?;
    fill_in(project.path())?;

    let printed = quietly(control_plane.command("make").arg("test").current_dir(&project))?;
    for suite in SUITES {
        let verdict = printed.lines().find(|line| line.split_whitespace().take(2).eq(["ok", suite]));
        println!("{}", verdict.with_context(|| format!("`make test` did not run {suite}:\n{printed}"))?);
    }
    Ok(())
}

fn scaffold(project: &Path) -> Result<()> {
    output(go::tool().args(["install", KUBEBUILDER]).env("GOBIN", go::programs()))?;
    for step in SCAFFOLD {
        quietly(Command::new(go::programs().join("kubebuilder")).args(step.split(' ')).current_dir(project))?;
    }
    Ok(())
}

fn fill_in(project: &Path) -> Result<()> {
    for (file, theirs, ours) in EDITS {
        let source = fs::read_to_string(project.join(file)).with_context(|| format!("the scaffold has no {file}"))?;
        ensure!(source.contains(theirs), "the scaffold's {file} has no `{theirs}`");
        fs::write(project.join(file), source.replacen(theirs, ours, 1))?;
    }
    fs::copy(root().join(OUR_SPECS), project.join(WEBHOOKS).with_file_name("through_server_test.go"))?;
    Ok(())
}
