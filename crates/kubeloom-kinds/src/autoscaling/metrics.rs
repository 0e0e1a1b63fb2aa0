//! The metrics that an autoscaler follows.

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_label, path_segment};
use kubeloom_api::quantity::Quantity;
use kubeloom_api::value::{Value, json};

use crate::Field;
use crate::pod::container_resource;
use crate::table::or;

/// Each type of metric, and the field that describes it.
const SOURCES: [(&str, &str); 5] = [
    ("Object", "object"),
    ("External", "external"),
    ("Pods", "pods"),
    ("Resource", "resource"),
    ("ContainerResource", "containerResource"),
];

/// The field that describes `metric`.
pub fn source_field(metric: &Value) -> Option<&'static str> {
    SOURCES.iter().find(|(kind, _)| metric["type"] == *kind).map(|(_, field)| *field)
}

pub fn cpu_target(percent: i64) -> Value {
    let target = json!({"type": "Utilization", "averageUtilization": percent});
    json!({"type": "Resource", "resource": {"name": "cpu", "target": target}})
}

/// Checks a reference to an object. Of the core group, only a ReplicationController can be scaled.
pub fn reference(reference: Field<'_>, is_scaled: bool) {
    reference.at("kind").required_format(path_segment);
    reference.at("name").required_format(path_segment);
    let version = reference.at("apiVersion");
    let group = version.text().rsplit_once('/').map_or("", |(group, _)| group);
    if group.contains('/') {
        version.invalid(format_args!("unexpected GroupVersion string: {}", version.text()));
    } else if group.is_empty() && is_scaled && reference["kind"] != "ReplicationController" {
        version.invalid("apiVersion must specify API group");
    }
}

pub fn validate(metric: Field<'_>) {
    require(metric.at("type"), "must specify a metric source type");
    let expected = source_field(&metric);
    let present: Vec<_> = SOURCES.iter().filter_map(|(_, name)| Some((*name, metric.given(name)?))).collect();
    if let Some(&(name, first)) = present.first() {
        source(name, first);
    }
    match expected {
        None => metric.at("type").unsupported(&["ContainerResource", "External", "Object", "Pods", "Resource"]),
        Some(name) if metric[name].is_null() => {
            metric.at(name).missing("must populate information for the given metric source");
        }
        Some(_) => {}
    }
    for (_, other) in present.iter().filter(|(name, _)| present.len() > 1 && Some(*name) != expected) {
        other.forbidden("must populate the given metric source only");
    }
}

fn require(field: Field<'_>, why: &str) {
    if field.is_blank() {
        field.missing(why);
    }
}

fn source(name: &str, source: Field<'_>) {
    if name == "object" {
        reference(source.at("describedObject"), false);
    }
    if matches!(name, "resource" | "containerResource") {
        require(source.at("name"), "must specify a resource name");
    } else {
        require(source.at("metric.name"), "must specify a metric name");
        source.at("metric.name").format(path_segment);
    }
    if name == "containerResource" {
        if let Some(resource) = source["name"].as_str().filter(|name| !name.is_empty()) {
            container_resource(source.at("name"), resource);
        }
        require(source.at("container"), "must specify a container");
        source.at("container").format_if_set(dns_label);
    }
    target(name, source.at("target"));
}

fn target(source: &str, target: Field<'_>) {
    let [kind, value, average, utilization] =
        ["type", "value", "averageValue", "averageUtilization"].map(|field| target.at(field));
    require(kind, "must specify a metric target type");
    if !matches!(kind.text(), "Utilization" | "Value" | "AverageValue") {
        kind.invalid("must be either Utilization, Value, or AverageValue");
    }
    for amount in [value, average].into_iter().filter(|amount| !amount.is_null()) {
        if Quantity::of(amount.value) <= Quantity::from_int(0) {
            amount.invalid("must be positive");
        }
    }
    if utilization.as_i64().is_some_and(|percent| percent < 1) {
        utilization.invalid("must be greater than 0");
    }
    match (source, !value.is_null(), !average.is_null(), !utilization.is_null()) {
        ("object", false, false, _) => average.missing("must set either a target value or averageValue"),
        ("external", false, false, _) => {
            average.missing("must set either a target value for metric or a per-pod target")
        }
        ("external", true, true, _) => {
            value.forbidden("may not set both a target value for metric and a per-pod target")
        }
        ("pods", _, false, _) => average.missing("must specify a positive target averageValue"),
        ("resource" | "containerResource", _, false, false) => {
            utilization.missing("must set either a target raw value or a target utilization");
        }
        ("resource" | "containerResource", _, true, true) => {
            average.forbidden("may not set both a target raw value and a target utilization");
        }
        _ => {}
    }
}

/// The first metrics' readings against their targets, as a cell.
pub fn summary(autoscaler: &Value) -> String {
    const SHOWN: usize = 2;
    let (metrics, readings) = (autoscaler["spec"]["metrics"].items(), &autoscaler["status"]["currentMetrics"]);
    let shown = metrics.iter().take(SHOWN).enumerate().map(|(index, metric)| progress(metric, &readings[index]));
    let shown = shown.collect::<Vec<_>>().join(", ");
    if metrics.len() > SHOWN { format!("{shown} + {} more...", metrics.len() - SHOWN) } else { or(&shown, "<none>") }
}

fn progress(metric: &Value, reading: &Value) -> String {
    let Some(source) = source_field(metric) else { return "<unknown type>".into() };
    let (target, current) = (&metric[source]["target"], &reading[source]["current"]);
    let resource = metric[source]["name"].as_str();
    let measure = match (target["averageValue"].is_null(), resource) {
        (false, _) => "averageValue",
        (true, Some(_)) => "averageUtilization",
        (true, None) => "value",
    };
    let figure = |amount: &Value| match amount {
        Value::Number(percent) => format!("{percent}%"),
        _ => or(amount.text(), "<unknown>"),
    };
    let figures = format!("{}/{}", figure(&current[measure]), figure(&target[measure]));
    match resource {
        Some(resource) => format!("{resource}: {figures}"),
        None if measure == "averageValue" && source != "pods" => format!("{figures} (avg)"),
        None => figures,
    }
}
