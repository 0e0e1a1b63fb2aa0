//! CRDs in the shape of an operator's: nested objects, lists and maps, with a description for every field.
//!
//! Names and prose are drawn at random, so no two CRDs have a part in common that a server could share.

use fastrand::Rng;
use kubeloom_api::json::ValueExt;
use serde_json::{Map, Value, json};

const BYTES: usize = 100 * 1024;
const CRDS_IN_A_GROUP: usize = 10;
const WORDS: &str = "access address affinity agent backup bucket cache certificate claim class client cluster config \
    container deadline domain driver endpoint engine filter gateway grace health host image interval issuer key label \
    limit listener log member metric mode monitor mount network node operator path peer period policy pool port probe \
    provider proxy queue quota region replica request resource retention retry role route rule schedule scope secret \
    selector server service shard source storage strategy target template tenant threshold timeout token volume zone";

pub fn crd(index: usize) -> Value {
    let mut generator = Generator { rng: Rng::with_seed(index as u64), words: WORDS.split_whitespace().collect() };
    let mut properties = Map::new();
    let mut bytes = 0;
    while bytes < BYTES {
        let field = generator.field(3);
        let size = field.to_string().len();
        // The last large one would overshoot.
        if bytes + size < BYTES + 1024 {
            bytes += size;
            properties.insert(format!("{}{}", generator.name(), properties.len()), field);
        }
    }
    properties.insert("min".into(), json!({"type": "integer", "default": 1}));
    properties.insert("max".into(), json!({"type": "integer", "default": 10}));
    properties.insert("owner".into(), json!({"type": "string", "maxLength": 63, "pattern": "^team-[a-z]+$"}));
    let rules = ["self.min <= self.max", "self.owner.startsWith('team-')", "self.owner == oldSelf.owner"];
    let rules = rules.map(|rule| json!({"rule": rule}));
    let spec = json!({"type": "object", "properties": properties, "x-kubernetes-validations": rules});
    let status = json!({"type": "object", "properties": {"phase": {"type": "string"}}});
    let version = json!({
        "name": "v1",
        "served": true,
        "storage": true,
        "subresources": {"status": {}},
        "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec, "status": status}}},
    });
    let (group, plural) = (format!("g{}.example.test", index / CRDS_IN_A_GROUP), format!("widget{index}s"));
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"plural": plural, "kind": format!("Widget{index}")},
            "versions": [version],
        },
    })
}

/// An object of `crd`, and the path to post it to.
pub fn object(crd: &Value) -> (String, Value) {
    let (api_version, names) = (format!("{}/v1", crd["spec"]["group"].text()), &crd["spec"]["names"]);
    let path = format!("/apis/{api_version}/namespaces/default/{}", names["plural"].text());
    let spec = json!({"owner": "team-a"});
    (path, json!({"apiVersion": api_version, "kind": names["kind"], "metadata": {"name": "first"}, "spec": spec}))
}

struct Generator {
    rng: Rng,
    words: Vec<&'static str>,
}

impl Generator {
    fn word(&mut self) -> &'static str {
        self.rng.choice(&self.words).copied().unwrap_or_default()
    }

    fn name(&mut self) -> String {
        let (first, (initial, rest)) = (self.word(), self.word().split_at(1));
        format!("{first}{}{rest}", initial.to_uppercase())
    }

    fn field(&mut self, depth: usize) -> Value {
        let first = if depth == 0 { 5 } else { 0 };
        let mut schema = match self.rng.usize(first..20) {
            0..=2 => self.object(depth - 1),
            3..=4 => json!({"type": "array", "items": self.object(depth - 1), "x-kubernetes-list-type": "atomic"}),
            5 => json!({"type": "string", "pattern": format!("^{}-[a-z0-9]([-a-z0-9]*[a-z0-9])?$", self.name())}),
            6 => json!({"type": "string", "enum": [self.name(), self.name(), self.name()]}),
            7 => json!({"type": "object", "additionalProperties": {"type": "string"}}),
            8 => json!({"anyOf": [{"type": "integer"}, {"type": "string"}], "x-kubernetes-int-or-string": true}),
            9..=10 => json!({"type": "array", "items": {"type": "string"}}),
            11..=12 => json!({"type": "integer", "format": "int32", "minimum": 0}),
            13 => json!({"type": "boolean"}),
            _ => json!({"type": "string"}),
        };
        let prose: Vec<_> = (0..self.rng.usize(4..40)).map(|_| self.word()).collect();
        schema.set("description", prose.join(" ") + ".");
        schema
    }

    fn object(&mut self, depth: usize) -> Value {
        let properties: Map<_, _> = (0..self.rng.usize(2..9)).map(|_| (self.name(), self.field(depth))).collect();
        let required: Vec<_> = properties.keys().take(self.rng.usize(..2)).collect();
        let mut schema = json!({"type": "object", "properties": properties});
        if !required.is_empty() {
            schema.set("required", json!(required));
        }
        schema
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crds_differ_and_have_about_their_size() {
        let schemas = [0, 1, 299].map(|index| crd(index)["spec"]["versions"][0]["schema"].to_string());
        assert!(schemas.iter().all(|schema| (BYTES..BYTES * 21 / 20).contains(&schema.len())));
        assert_ne!(schemas[0], schemas[1]);
    }
}
