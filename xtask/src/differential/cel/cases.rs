//! A rule, with the schema that it belongs to and the values that it meets.

use fastrand::Rng;
use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use super::grammar::{Draw, Grammar};

/// Spends all but some 2,000 of the 1,000,000 that a rule may, and then one more for each item of `pad`.
const SPENDER: &str = "sets.intersects(self.square, self.square) && 0 in self.pad";
const SQUARE: usize = 999;
const PAD: usize = 1_991;
const PRINTABLE: [&str; 12] =
    ["int", "int", "str", "str", "str", "uint", "double", "duration", "time", "ints", "strs", "map"];

pub struct Case {
    pub rule: Value,
    pub schema: Value,
    pub value: Value,
    /// What it replaces, for a rule that reads that.
    pub old: Option<Value>,
}

impl Case {
    pub fn draw(grammar: &Grammar, rng: &mut Rng) -> Self {
        let (mut schema, mut value, depth) = (schema(rng), value(), rng.usize(1..=4));
        let mut draw = Draw { grammar, mistakes: if rng.u8(..4) == 0 { 5 } else { 0 }, rng };
        let (sort, test) = (draw.rng.choice(PRINTABLE).unwrap_or_default(), draw.expression("bool", depth, &[]));
        let shown = draw.expression(sort, depth, &[]);
        let (mut rule, mut old) = (json!({"rule": test}), None);
        match rng.u8(..100) {
            // A rule that fails unless it meets an error, so that its message shows a value.
            ..40 => {
                rule = json!({"rule": format!("[{shown}].size() == 0"), "messageExpression": format!("'=%s'.format([{shown}])")})
            }
            40..50 => {
                let mut sides = test.split("self").map(str::to_owned);
                let first = sides.next().unwrap_or_default();
                let test = sides.fold(first, |test, rest| test + if rng.bool() { "self" } else { "oldSelf" } + &rest);
                old = test.contains("oldSelf").then(old_value);
                rule = json!({"rule": test});
            }
            50..54 => {
                let test =
                    test.replacen("self", if rng.bool() { "oldSelf.value()" } else { "oldSelf.orValue(self)" }, 1);
                old = rng.bool().then(old_value);
                let guard = if old.is_some() { "!oldSelf.hasValue()" } else { "oldSelf.hasValue()" };
                rule = json!({"rule": format!("{guard} || {test}"), "optionalOldSelf": true});
            }
            // Whether the limit is passed tells the test's cost.
            54..68 => {
                for (name, length) in [("square", SQUARE), ("pad", PAD - rng.usize(..8 * depth))] {
                    schema["properties"][name] =
                        json!({"type": "array", "maxItems": length, "items": {"type": "integer"}});
                    value[name] = vec![0; length].into();
                }
                rule = json!({"rule": format!("({test} || true) && {SPENDER}")});
            }
            68..72 => rule = json!({"rule": misspelt(&test, rng)}),
            _ => {}
        }
        schema.set("x-kubernetes-validations", json!([rule]));
        Self { rule, schema, value, old }
    }
}

fn misspelt(rule: &str, rng: &mut Rng) -> String {
    let mut letters = Vec::from_iter(rule.chars());
    let at = rng.usize(..letters.len());
    match rng.choice("()[]{},.?:=&'\"\\ 1".chars().collect::<Vec<_>>()).filter(|_| rng.bool()) {
        Some(letter) => letters.insert(at, letter),
        None => drop(letters.remove(at)),
    }
    letters.into_iter().collect()
}

/// Most sizes have a small bound, some one that takes the estimate near its limit, and some none.
fn schema(rng: &mut Rng) -> Value {
    let mut bounded = |mut schema: Value, keyword: &str| {
        match rng.u8(..12) {
            0 => {}
            1 => schema.set(keyword, rng.u32(1_000..400_000)),
            _ => schema.set(keyword, rng.u32(16..200)),
        }
        schema
    };
    let (whole, number) = (json!({"type": "integer"}), json!({"type": "number"}));
    let [text, short] = [(); 2].map(|()| bounded(json!({"type": "string"}), "maxLength"));
    let either = bounded(json!({"x-kubernetes-int-or-string": true, "nullable": true}), "maxLength");
    let [map, raw] = [
        bounded(json!({"type": "object", "additionalProperties": short}), "maxProperties"),
        bounded(json!({"type": "string", "format": "byte"}), "maxLength"),
    ];
    let mut list = |item: &Value, list_type: &str| {
        bounded(json!({"type": "array", "items": item, "x-kubernetes-list-type": list_type}), "maxItems")
    };
    let object = |properties| json!({"type": "object", "properties": properties});
    let formatted = |format| json!({"type": "string", "format": format});
    let (numbers, texts) = (list(&whole, "atomic"), list(&short, "atomic"));
    let mut port = object(json!({"name": short, "port": whole}));
    port.set("required", json!(["name"]));
    let mut ports = list(&port, "map");
    ports.set("x-kubernetes-list-map-keys", json!(["name"]));
    let scalars = json!({
        "s": text, "u": short, "e": text, "absent": text, "namespace": text, "a.b": short, "free": {"type": "string"},
        "nul": {"type": "string", "nullable": true, "maxLength": 9}, "choice": {"type": "string", "enum": ["a", "other"]},
        "i": whole, "max-hops": whole, "n": number, "whole": number, "b": {"type": "boolean"}, "ios": either, "ioi": either,
        "d": formatted("duration"), "t": formatted("date-time"), "day": formatted("date"), "raw": raw,
    });
    let mut fields = json!({
        "l": texts, "li": numbers, "empty": numbers, "ll": list(&numbers, "atomic"), "ld": list(&number, "atomic"),
        "set": list(&whole, "set"), "names": list(&short, "set"), "nulls": list(&either, "atomic"), "ports": ports,
        "lo": list(&object(json!({"name": text, "port": whole, "tags": texts})), "atomic"), "m": map,
        "o": object(json!({"a": text, "z": text, "one": map})), "gone": object(json!({"a": text})),
        "anything": {"x-kubernetes-preserve-unknown-fields": true},
        "inner": {"type": "object", "x-kubernetes-embedded-resource": true, "x-kubernetes-preserve-unknown-fields": true},
    });
    scalars.entries().for_each(|(name, schema)| fields.set(name, schema.clone()));
    object(fields)
}

fn value() -> Value {
    json!({
        "s": "hello.world", "u": "żółw", "e": "", "namespace": "x", "a.b": "dot", "free": "one two", "nul": null, "choice": "a",
        "i": 3, "max-hops": -7, "n": 1.5, "whole": 2, "b": true, "ios": "50%", "ioi": 4,
        "d": "1h30m", "t": "2024-03-10T23:30:00.25+02:00", "day": "2024-12-31", "raw": "aGk=",
        "l": ["a", "b"], "li": [1, 2, 3], "empty": [], "ll": [[2, 0], []], "ld": [0.5, 2], "set": [3, 1, 2], "names": ["b", "a"],
        "nulls": [null], "ports": [{"name": "a", "port": 1}, {"name": "b", "port": 2}],
        "lo": [{"name": "a", "port": 1, "tags": ["a", "t"]}, {"name": "b", "tags": []}], "m": {"a": "1", "b.c/d": "2"},
        "o": {"a": "x", "one": {"k": "v"}}, "anything": [1], "inner": {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}},
    })
}

fn old_value() -> Value {
    let changes = json!({
        "s": "hello", "i": 2, "absent": "was", "ios": 50, "d": "5400s", "li": [3, 2, 1], "set": [1, 2, 3], "names": ["c", "a"],
        "ports": [{"name": "b", "port": 2}, {"name": "a", "port": 1}], "m": {"a": "0"},
    });
    let mut old = value();
    changes.entries().for_each(|(name, value)| old.set(name, value.clone()));
    old
}
