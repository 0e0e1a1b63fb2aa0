//! Definitions and custom objects, held to answers recorded from Kubernetes 1.34.3.
//!
//! In a recording, `given` defines a kind in a new group by the schema of its `spec`, and `tighten` changes that.
//! `store` creates an object. The rest are dry runs, and upstream's answer is indented below each.

use std::collections::BTreeSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::{patch, yaml};
use serde_json::{Value, json};

use super::{DEFINITIONS, definition, version};
use crate::harness::Harness;
use crate::kinds::{comparable, describe};

#[tokio::test]
async fn definitions_answer_as_upstream() {
    replay("definitions", include_str!("definitions.txt")).await;
}

#[tokio::test]
async fn objects_answer_as_upstream() {
    replay("objects", include_str!("objects.txt")).await;
}

#[tokio::test]
async fn rules_cost_and_run_as_upstream() {
    replay("rules", include_str!("rules.txt")).await;
}

async fn replay(name: &str, recording: &str) {
    let (api, mut lines) = (Harness::start().await, recording.lines().peekable());
    let (mut block, mut differences) = (0, Vec::new());
    let plain =
        json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}});
    while let Some(request) = lines.next() {
        let (verb, body) = request.split_once(' ').unwrap();
        let mut body = yaml::parse(body).unwrap();
        block += usize::from(verb == "given");
        let group = format!("{name}{block}.recorded.test");
        let (own, objects) =
            (format!("{DEFINITIONS}/probes.{group}"), format!("/apis/{group}/v1/namespaces/default/probes"));
        let dry = |path: &str| format!("{path}?dryRun=All");
        let answer = match verb {
            "given" => {
                api.post(DEFINITIONS, definition(&group, if body.is_blank() { plain.clone() } else { version(body) }))
                    .await
            }
            "tighten" => api.patch(&own, json!({"spec": {"versions": [version(body)]}})).await,
            "redefine" => api.patch(&dry(&own), body).await,
            "definition" => api.post(&dry(DEFINITIONS), merged(definition(&group, plain.clone()), &body)).await,
            "version" => api.post(&dry(DEFINITIONS), definition(&group, merged(plain.clone(), &body))).await,
            "schema" => api.post(&dry(DEFINITIONS), definition(&group, version(body))).await,
            "update" => api.patch(&dry(&format!("{objects}/a")), body).await,
            "status" => api.patch(&dry(&format!("{objects}/a/status")), body).await,
            _ => {
                body.set_default("apiVersion", format!("{group}/v1"));
                body.set_default("kind", "Probe");
                body.field("metadata").set_default("name", "a");
                api.post(&if verb == "store" { objects } else { dry(&objects) }, body).await
            }
        };
        let ours = match answer.code {
            200 | 201 if matches!(verb, "given" | "tighten") => Vec::new(),
            400 => vec![format!("failed 400 {}", answer.body["message"].text())],
            _ => describe(&answer),
        };
        api.settle().await;
        let theirs: BTreeSet<_> =
            std::iter::from_fn(|| lines.next_if(|line| line.starts_with(' '))).map(essence).collect();
        let ours: BTreeSet<_> = ours.iter().map(|line| essence(line)).collect();
        if ours != theirs {
            let (missing, extra) = (Vec::from_iter(theirs.difference(&ours)), Vec::from_iter(ours.difference(&theirs)));
            differences.push(format!("{request}\n  upstream: {missing:?}\n  kubeloom: {extra:?}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

fn merged(mut base: Value, change: &Value) -> Value {
    patch::merge(&mut base, change);
    base
}

/// A line without the positions and the syntax errors that Go's own parsers give.
fn essence(line: &str) -> String {
    let line = line.lines().next().unwrap();
    let line =
        ["Syntax error", "error parsing regexp"].iter().fold(line.trim(), |line, cut| line.split(cut).next().unwrap());
    let words: Vec<_> = line.split(' ').filter(|word| !word.starts_with("<input>")).collect();
    comparable(&words.join(" "), "create")
}
