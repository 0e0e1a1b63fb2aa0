//! Generated CEL rules, well and badly typed: whether each compiles, its estimated cost, and what it says of a value.
//!
//! A batch of rules shares a CRD, each under a field of its own, and an object sets one field at a time.

mod cases;
mod grammar;

use std::collections::BTreeMap;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use cases::Case;
use fastrand::Rng;
use grammar::Grammar;
use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use super::{MAX_SHOWN, Pair};
use crate::api::{Answer, Api, CRDS};

const BATCH: usize = 50;
/// Under a map of so many values, the refusal of a rule that costs from 11 to 1,000 gives that figure exactly.
const MAGNIFIER: u64 = 1_000_000;
const ESTABLISH_LIMIT: Duration = Duration::from_secs(60);

/// What one server said of one rule.
#[derive(Debug, Default, PartialEq)]
struct Said {
    refusals: Vec<String>,
    estimates: Vec<String>,
    faults: Vec<String>,
}

impl Said {
    fn verdict(&self) -> &'static str {
        let has = |texts: &[String], part: &str| texts.iter().any(|text| text.contains(part));
        match self.faults.first() {
            _ if has(&self.refusals, "exceeds budget") => "refused for its estimate",
            _ if !self.refusals.is_empty() => "refused",
            None => "true",
            Some(_) if has(&self.faults, "cost exceeds limit") => "stopped at the cost limit",
            Some(_) if has(&self.faults, " evaluating rule: ") || has(&self.faults, " for rule: ") => "error",
            Some(_) => "false",
        }
    }

    /// All but the words of errors must be the same: the verdict, the estimates and a computed message.
    fn agrees_with(&self, other: &Self) -> bool {
        let figures = |said: &Self| {
            Vec::from_iter(
                said.refusals.iter().chain(&said.estimates).filter(|text| text.contains("exceeds budget")).cloned(),
            )
        };
        self.verdict() == other.verdict()
            && figures(self) == figures(other)
            && (self.verdict() != "false" || self.faults == other.faults)
    }
}

pub fn run(pair: &mut Pair, rng: &mut Rng, count: usize, shows_words: bool) -> Result<()> {
    let (grammar, mut verdicts, mut same_words) = (Grammar::load(), BTreeMap::<_, usize>::new(), 0);
    for start in (0..count).step_by(BATCH) {
        let cases = Vec::from_iter((start..count.min(start + BATCH)).map(|_| Case::draw(&grammar, rng)));
        // Not from the seed, so that a cluster that is used again has forgotten nothing by that name.
        let group = format!("g{:x}.cel.test", fastrand::u64(..));
        let (upstream, ours) = (hear(&pair.upstream, &group, &cases)?, hear(&pair.ours, &group, &cases)?);
        for ((case, upstream), ours) in cases.iter().zip(upstream).zip(ours) {
            *verdicts.entry(upstream.verdict()).or_default() += 1;
            same_words += usize::from(upstream == ours);
            let agrees = upstream.agrees_with(&ours);
            pair.tally.count(agrees);
            if if shows_words { upstream != ours } else { !agrees && pair.tally.failed <= MAX_SHOWN } {
                let label = if agrees { "WORDS" } else { "FAIL" };
                println!("{label} {}\n  upstream: {upstream:?}\n  kubeloom: {ours:?}", case.rule);
            }
        }
    }
    println!("upstream's verdicts: {verdicts:?}\nthe same words too: {same_words} of {count}");
    Ok(())
}

fn hear(api: &Api, group: &str, cases: &[Case]) -> Result<Vec<Said>> {
    let field = |index: usize| format!("r{index}");
    let mut fields = json!({});
    for (index, case) in cases.iter().enumerate() {
        fields[field(index)] = case.schema.clone();
        fields[format!("m{index}")] =
            json!({"type": "object", "maxProperties": MAGNIFIER, "additionalProperties": case.schema});
    }
    let tried = api.send("POST", &format!("{CRDS}?dryRun=All"), "application/json", &definition(group, &fields))?;
    let mut said = Vec::from_iter((0..cases.len()).map(|index| Said {
        refusals: causes(&tried, &format!("[r{index}]")),
        estimates: Vec::from_iter(
            causes(&tried, &format!("[m{index}]")).into_iter().filter(|text| text.contains("budget")),
        ),
        faults: Vec::new(),
    }));
    let accepted = Vec::from_iter(cases.iter().enumerate().filter(|(index, _)| said[*index].refusals.is_empty()));
    let schemas: Value = accepted.iter().map(|(index, case)| (field(*index), case.schema.clone())).collect();
    api.create(CRDS, &definition(group, &schemas))?;

    let olds = accepted.iter().filter_map(|(index, case)| Some((field(*index), case.old.clone()?)));
    let mut object = json!({"apiVersion": format!("{group}/v1"), "kind": "Trial", "metadata": {"name": "a"}});
    let path = format!("/apis/{group}/v1/trials/a");
    object["spec"] = Value::Object(olds.collect());
    object["metadata"]["resourceVersion"] = store(api, &path, &object)?["metadata"]["resourceVersion"].take();
    for (index, case) in accepted {
        object["spec"] = json!({field(index): case.value});
        let answer = api.send("PUT", &format!("{path}?dryRun=All"), "application/json", &object)?;
        ensure!(matches!(answer.code, 200 | 422), "{} gave {}", case.rule, answer.body);
        said[index].faults = causes(&answer, "");
    }
    api.must("DELETE", &format!("{CRDS}/trials.{group}"), &json!({}))?;
    Ok(said)
}

fn definition(group: &str, fields: &Value) -> Value {
    let schema = json!({"type": "object", "properties": {"spec": {"type": "object", "properties": fields}}});
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}});
    let spec = json!({"group": group, "scope": "Cluster", "names": {"kind": "Trial", "plural": "trials"}, "versions": [version]});
    json!({"metadata": {"name": format!("trials.{group}")}, "spec": spec})
}

/// Applies `object` once its kind is served. Upstream would hold a plain create back for two seconds.
fn store(api: &Api, path: &str, object: &Value) -> Result<Value> {
    let began = Instant::now();
    loop {
        match api.send("PATCH", &format!("{path}?fieldManager=test"), "application/apply-patch+yaml", object) {
            Ok(Answer { code: 201, body, .. }) => return Ok(body),
            Ok(Answer { code, body, .. }) => ensure!(code == 404, "{path} was refused: {body}"),
            // A 404 in plain text.
            Err(_) => {}
        }
        ensure!(began.elapsed() < ESTABLISH_LIMIT, "{path} is not served");
        sleep(Duration::from_millis(20));
    }
}

/// The messages about paths that hold `part`, without the number in the name of `self`'s type. The share of a rule in
/// its CRD's total depends on the others, and is left out.
fn causes(answer: &Answer, part: &str) -> Vec<String> {
    let causes = answer.body["details"]["causes"].items().iter().filter(|cause| cause["field"].text().contains(part));
    let masked = |message: &str| {
        let pieces =
            message.split("selfType").map(|piece| piece.trim_start_matches(|digit: char| digit.is_ascii_digit()));
        pieces.collect::<Vec<_>>().join("selfType")
    };
    causes.map(|cause| masked(cause["message"].text())).filter(|message| !message.contains("contributed to")).collect()
}
