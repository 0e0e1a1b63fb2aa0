//! No CEL rule is passed over: it gives upstream's verdict, or the write is refused.

use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use super::{DEFINITIONS, OWN, PROBES, cluster_with, definition, probe, version};
use crate::harness::Harness;

const UNCHECKED: &str = "kubeloom cannot evaluate a rule of this field";

fn ruled(mut schema: Value, rule: &str) -> Value {
    schema.set("x-kubernetes-validations", json!([{"rule": rule}]));
    schema
}

fn fields(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

fn too_deep(test: &str) -> String {
    format!("{test}{}", " + 0".repeat(300))
}

/// `verdicts.tsv` has what Kubernetes 1.34.3 said of each rule on this object.
#[tokio::test]
async fn rules_give_the_verdicts_of_upstream() {
    let (text, whole) = (json!({"type": "string", "maxLength": 64}), json!({"type": "integer"}));
    let list = |item: &Value| json!({"type": "array", "maxItems": 8, "items": item});
    let either = json!({"x-kubernetes-int-or-string": true});
    let mut schema = fields(json!({
        "s": text, "u": text, "e": text, "absent": text, "nul": {"type": "string", "nullable": true},
        "i": whole, "b": {"type": "boolean"}, "ios": either, "ioi": either,
        "d": {"type": "string", "format": "duration"}, "t": {"type": "string", "format": "date-time"},
        "l": list(&text), "li": list(&whole), "empty": list(&whole), "lo": list(&fields(json!({"name": text, "port": whole}))),
        "o": fields(json!({"a": text, "z": text})), "m": {"type": "object", "maxProperties": 8, "additionalProperties": text},
    }));
    let spec = json!({
        "s": "hello.world", "u": "żółw", "e": "", "nul": null, "i": 3, "b": true, "ios": "50%", "ioi": 4,
        "d": "1h30m", "t": "2024-03-10T23:30:00+02:00", "l": ["a", "b"], "li": [1, 2, 3], "empty": [],
        "lo": [{"name": "a", "port": 1}, {"name": "b"}], "o": {"a": "x"}, "m": {"a": "1", "b.c/d": "2"},
    });
    let cases: Vec<_> = include_str!("verdicts.tsv").lines().map(|line| line.split_once('\t').unwrap()).collect();
    for (index, (_, rule)) in cases.iter().enumerate() {
        schema.field("x-kubernetes-validations").push(json!({"rule": rule, "message": format!("<{index}>")}));
    }
    let message = cluster_with(version(schema)).await.post(PROBES, probe(spec)).await.refused(422);
    for (index, (expected, rule)) in cases.into_iter().enumerate() {
        let verdict = match message.split_once(&format!("<{index}>")) {
            None => "true",
            Some((before, _)) if before.ends_with("evaluating rule: ") => "error",
            Some(_) => "false",
        };
        assert_eq!(verdict, expected, "{rule}");
    }
    assert!(!message.contains(UNCHECKED), "{message}");
}

#[tokio::test]
async fn a_rule_that_cannot_be_evaluated_refuses_the_writes_that_it_applies_to() {
    let whole = json!({"type": "integer"});
    let schema = fields(json!({
        "free": whole,
        "long": ruled(whole.clone(), &format!("self > 0 || 'oldSelf {}' == '' // oldSelf", "x".repeat(20_000))),
        "deep": ruled(whole.clone(), &too_deep("self > 0")),
        "transition": ruled(whole.clone(), &too_deep("self >= oldSelf")),
        "nested": fields(json!({"defaulted": ruled(json!({"type": "integer", "default": 1}), &too_deep("self > 0"))})),
    }));
    let (api, a) = (Harness::start().await, format!("{PROBES}/a"));
    let defined = api.post(DEFINITIONS, definition("a.test", version(schema))).await;
    assert_eq!((defined.code, defined.warnings().len()), (201, 4));
    for (spec, why) in [
        (json!({"long": 1}), "because it is longer than 16384 bytes"),
        (json!({"deep": 1}), "because it nests more than 256 deep"),
        (json!({"nested": {}}), "spec.nested.defaulted"),
    ] {
        let message = api.post(PROBES, probe(spec)).await.refused(422);
        assert!(message.contains(UNCHECKED) && message.contains(why), "{message}");
    }
    api.post(PROBES, probe(json!({"free": 1, "transition": 1}))).await.ok();
    assert!(api.patch(&a, json!({"spec": {"transition": 2}})).await.refused(422).contains(UNCHECKED));
    api.patch(&a, json!({"spec": {"transition": null}})).await.ok();
}

#[tokio::test]
async fn such_a_rule_holds_up_neither_a_ratcheted_update_nor_the_garbage_collector() {
    let (size, a) = (json!({"type": "integer"}), format!("{PROBES}/a"));
    let api = cluster_with(version(fields(json!({"size": size})))).await;
    api.post(PROBES, probe(json!({"size": 1}))).await.ok();
    let tighten = async |rule: &str| {
        let spec = fields(json!({"size": ruled(size.clone(), &too_deep(rule))}));
        api.patch(OWN, json!({"spec": {"versions": [version(spec)]}})).await.ok();
    };
    tighten("self > 0").await;
    api.patch(&a, json!({"metadata": {"labels": {"a": "b"}}})).await.ok();
    api.patch(&a, json!({"spec": {"size": 2}})).await.refused(422);

    tighten("self >= oldSelf").await;
    api.delete(&format!("{a}?propagationPolicy=Foreground")).await.ok();
    api.settle().await;
    api.get(&a).await.refused(404);
}

#[tokio::test]
async fn a_rule_as_deep_as_upstream_allows_is_evaluated() {
    let sum = format!("self{} > 240", " + 1".repeat(240));
    let bracketed = format!("{}self > 0{}", "(".repeat(120), ")".repeat(120));
    for rule in [sum, bracketed] {
        let api = cluster_with(version(ruled(json!({"type": "integer"}), &rule))).await;
        assert!(api.post(PROBES, probe(json!(0))).await.refused(422).contains("failed rule"));
        api.post(PROBES, probe(json!(1))).await.ok();
    }
}
