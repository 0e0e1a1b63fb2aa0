//! No CEL rule is passed over: it gives upstream's verdict, or its CRD is refused.

use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use super::{APPLY, DEFINITIONS, PROBES, cluster_with, definition, probe, version};
use crate::harness::Harness;

fn ruled(mut schema: Value, rule: &str) -> Value {
    schema.set("x-kubernetes-validations", json!([{"rule": rule}]));
    schema
}

fn fields(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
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
            Some((before, _)) if before.ends_with(" rule: ") => "error",
            Some(_) => "false",
        };
        assert_eq!(verdict, expected, "{rule}");
    }
}

#[tokio::test]
async fn a_rule_past_the_limits_of_the_parser_refuses_its_definition() {
    let api = Harness::start().await;
    for (rule, why) in [
        (format!("self > 0{}", " + 0".repeat(300)), "max recursion depth exceeded"),
        (format!("{}true{}", "(".repeat(300), ")".repeat(300)), "expression recursion limit exceeded: 250"),
        (format!("self > 0 || '{}' == ''", "x".repeat(100_000)), "expression code point size exceeds limit"),
    ] {
        let schema = ruled(json!({"type": "integer"}), &rule);
        assert!(api.post(DEFINITIONS, definition("a.test", version(schema))).await.refused(422).contains(why), "{why}");
    }
}

#[tokio::test]
async fn a_rule_as_large_as_upstream_allows_is_evaluated() {
    let sum = format!("self{} > 240", " + 1".repeat(240));
    let bracketed = format!("{}self > 0{}", "(".repeat(249), ")".repeat(249));
    let long = format!("self > 0 || '{}' == ''", "x".repeat(90_000));
    for rule in [sum, bracketed, long] {
        let api = cluster_with(version(ruled(json!({"type": "integer"}), &rule))).await;
        assert!(api.post(PROBES, probe(json!(0))).await.refused(422).contains("failed rule"));
        api.post(PROBES, probe(json!(1))).await.ok();
    }
}

/// No client's manifest can carry the fraction, so no scenario has this.
#[tokio::test]
async fn an_applied_whole_double_is_an_integer() {
    let api = cluster_with(version(fields(json!({"size": ruled(json!({"type": "integer"}), "self > 0")})))).await;
    for manager in ["first", "first", "second"] {
        let path = format!("{PROBES}/a?fieldManager={manager}");
        let applied = api.patch_as(APPLY, &path, probe(json!({"size": 1.0}))).await.ok();
        assert_eq!([&applied["spec"]["size"], &applied["metadata"]["generation"]], [1, 1]);
    }
}
