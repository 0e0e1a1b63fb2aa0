//! The kinds that hold settings.

use base64::prelude::{BASE64_STANDARD, Engine};
use kubeloom_api::json::ValueExt;
use kubeloom_api::token_secret;
use serde_json::Value;

use super::sheet::Sheet;
use super::words::{or, selector};

pub fn config_map(out: &mut Sheet, map: &Value) {
    out.heading(map);
    out.line("\nData\n====");
    map["data"].entries().for_each(|(key, value)| out.line(format_args!("{key}:\n----\n{}\n", value.text())));
    out.line("\nBinaryData\n====");
    map["binaryData"]
        .entries()
        .for_each(|(key, value)| out.line(format_args!("{key}: {} bytes", decoded(value).len())));
    out.line("");
}

pub fn secret(out: &mut Sheet, secret: &Value) {
    out.heading(secret);
    out.fields(secret, &[("\nType", "type")]);
    out.line("\nData\n====");
    for (key, value) in secret["data"].entries() {
        match (secret["type"].text(), key) {
            (token_secret::TYPE, "token") => out.field(key, String::from_utf8_lossy(&decoded(value))),
            _ => out.field(key, format_args!("{} bytes", decoded(value).len())),
        }
    }
}

fn decoded(value: &Value) -> Vec<u8> {
    BASE64_STANDARD.decode(value.text()).unwrap_or_default()
}

pub fn priority_class(out: &mut Sheet, class: &Value) {
    out.identity(class);
    out.field("Value", class["value"].int());
    out.field("GlobalDefault", class["globalDefault"].flag());
    out.fields(class, &[("PreemptionPolicy", "preemptionPolicy"), ("Description", "description")]);
    out.annotations("Annotations", class);
}

pub fn disruption_budget(out: &mut Sheet, budget: &Value) {
    let spec = &budget["spec"];
    out.identity(budget);
    out.present(spec, &[("Min available", "minAvailable"), ("Max unavailable", "maxUnavailable")]);
    out.field("Selector", spec.get("selector").map_or("<unset>".to_owned(), |it| or(selector(it), "<none>")));
    out.line("Status:");
    out.fields(
        &budget["status"],
        &[("    Allowed disruptions", "disruptionsAllowed"), ("    Current", "currentHealthy")],
    );
    out.fields(&budget["status"], &[("    Desired", "desiredHealthy"), ("    Total", "expectedPods")]);
}
