//! HorizontalPodAutoscaler in `autoscaling/v1`, which has fields for a CPU target alone. Whatever else the stored
//! object holds travels in annotations, so that a client of this version loses nothing by writing back what it read.

use kubeloom_api::decode::decode;
use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::Type;
use kubeloom_api::status::Status;
use kubeloom_api::value::{Value, json};

use super::Autoscaler;
use super::metrics::{cpu_target, source_field};
use crate::strategy::{Conversion, Write};
use crate::{Column, Field, Strategy, Traits};

const CONVERSION: Conversion = Conversion { stored_as: "horizontalpodautoscalers.autoscaling", to_stored, from_stored };

/// A field of the stored object that is an annotation here.
struct Carried {
    annotation: &'static str,
    part: &'static str,
    field: &'static str,
    pack: fn(&Value) -> Value,
    unpack: fn(&Value) -> Value,
}

const CARRIED: [Carried; 4] = [
    Carried {
        annotation: "autoscaling.alpha.kubernetes.io/metrics",
        part: "spec",
        field: "metrics",
        pack: |metrics| metrics.items().iter().map(|metric| flatten(metric, "target")).collect(),
        unpack: |metrics| metrics.items().iter().map(|metric| nest(metric, "target")).collect(),
    },
    Carried {
        annotation: "autoscaling.alpha.kubernetes.io/current-metrics",
        part: "status",
        field: "currentMetrics",
        pack: |metrics| metrics.items().iter().map(|metric| flatten(metric, "current")).collect(),
        unpack: |metrics| metrics.items().iter().map(|metric| nest(metric, "current")).collect(),
    },
    Carried {
        annotation: "autoscaling.alpha.kubernetes.io/behavior",
        part: "spec",
        field: "behavior",
        pack: |behavior| with_initials(behavior, str::make_ascii_uppercase),
        unpack: |behavior| with_initials(behavior, str::make_ascii_lowercase),
    },
    Carried {
        annotation: "autoscaling.alpha.kubernetes.io/conditions",
        part: "status",
        field: "conditions",
        pack: Value::clone,
        unpack: Value::clone,
    },
];

pub struct AutoscalerV1;

impl Strategy for AutoscalerV1 {
    fn traits(&self) -> Traits {
        Traits { conversion: Some(CONVERSION), ..Autoscaler.traits() }
    }

    /// The defaults are those of the stored form.
    fn set_defaults(&self, object: &mut Value) {
        to_stored(object);
        Autoscaler.set_defaults(object);
        from_stored(object);
    }

    /// Goes to the stored form and back, keeping the part that this write may not touch: the pipeline does not know
    /// that annotations hold some of it.
    fn prepare(&self, object: &mut Value, write: &Write<'_>) -> Result<(), Status> {
        to_stored(object);
        match write.old {
            Some(old) => object.copy_field(if write.subresource == "status" { "spec" } else { "status" }, &stored(old)),
            None => object.set("status", json!({"desiredReplicas": 0, "currentMetrics": null})),
        }
        from_stored(object);
        Ok(())
    }

    fn validate(&self, object: Field<'_>, write: &Write<'_>) {
        Autoscaler.validate(object.holding(&stored(&object)), write);
    }

    fn columns(&self) -> Vec<Column> {
        Autoscaler.columns().into_iter().map(|column| column.converted(to_stored)).collect()
    }
}

fn stored(object: &Value) -> Value {
    let mut stored = object.clone();
    to_stored(&mut stored);
    stored
}

fn to_stored(object: &mut Value) {
    let ty = Type::of_kind("autoscaling/v2", "HorizontalPodAutoscaler");
    for Carried { annotation, part, field, unpack, .. } in CARRIED {
        let text = object.at_mut("metadata.annotations").and_then(|all| all.unset(annotation));
        // As upstream, an annotation that does not hold what it should is dropped.
        if let Some((text, ty)) = text.zip(ty.as_ref())
            && let Ok(mut value) = serde_json::from_str(text.text()).map(|packed| unpack(&packed))
            && decode(&mut value, ty.child(part).child(field)).is_ok()
            && !value.is_blank()
        {
            object.field(part).set(field, value);
        }
    }
    if object["metadata"]["annotations"].is_blank() {
        object.field("metadata").unset("annotations");
    }
    if let Some(percent) = object.field("spec").unset("targetCPUUtilizationPercentage") {
        object.field("spec").field("metrics").push(cpu_target(percent.int()));
    }
    let status = object.field("status");
    let percent = status.unset("currentCPUUtilizationPercentage");
    let readings = status.field("currentMetrics");
    if let Some(percent) = percent.filter(|_| readings.is_null()) {
        readings
            .push(json!({"type": "Resource", "resource": {"name": "cpu", "current": {"averageUtilization": percent}}}));
    }
    if status["currentReplicas"] == 0 {
        status.unset("currentReplicas");
    }
    super::v2::default_rules(object.field("spec"));
}

fn from_stored(object: &mut Value) {
    let cpu_percent = |metric: &Value, side: &str| {
        metric["resource"][side]["averageUtilization"].as_i64().filter(|_| metric["resource"]["name"] == "cpu")
    };
    let spec = object.field("spec");
    if let Some(percent) = spec["metrics"].items().iter().find_map(|metric| cpu_percent(metric, "target")) {
        spec.set("targetCPUUtilizationPercentage", percent);
    }
    if let Some(Value::Array(metrics)) = spec.get_mut("metrics") {
        metrics.retain(|metric| cpu_percent(metric, "target").is_none());
    }
    let status = object.field("status");
    status.set_default("currentReplicas", 0);
    if let Some(percent) = status["currentMetrics"].items().iter().find_map(|metric| cpu_percent(metric, "current")) {
        status.set("currentCPUUtilizationPercentage", percent);
    }
    for Carried { annotation, part, field, pack, .. } in CARRIED {
        if let Some(value) = object.field(part).unset(field).filter(|value| !value.is_blank()) {
            object.field("metadata").field("annotations").set(annotation, pack(&value).to_string());
        }
    }
}

/// The path of each field of a metric's source in the stored form, and its name here. `side` is `target` or `current`.
fn flat_names(source: &str, side: &str) -> [(String, String); 8] {
    let pair = |nested: &str, flat: &str| (nested.to_owned(), flat.to_owned());
    let measure = |nested: &str, flat: &str| (format!("{side}.{nested}"), format!("{side}{flat}"));
    let (average, usual_name) = measure("averageValue", "AverageValue");
    [
        pair("name", "name"),
        pair("container", "container"),
        pair("describedObject", "target"),
        pair("metric.name", "metricName"),
        pair("metric.selector", if source == "external" { "metricSelector" } else { "selector" }),
        measure("value", "Value"),
        measure("averageUtilization", "AverageUtilization"),
        pair(&average, if source == "object" { "averageValue" } else { &usual_name }),
    ]
}

fn flatten(metric: &Value, side: &str) -> Value {
    let mut flat = json!({"type": metric["type"]});
    let Some(source) = source_field(metric) else { return flat };
    for (path, name) in flat_names(source, side).iter().filter(|(path, _)| !metric[source].at(path).is_null()) {
        flat.field(source).set(name, metric[source].at(path).clone());
    }
    flat
}

fn nest(flat: &Value, side: &str) -> Value {
    let mut metric = json!({"type": flat["type"]});
    let Some(source) = source_field(flat) else { return metric };
    for (path, name) in flat_names(source, side).iter().filter(|(_, name)| !flat[source][name].is_null()) {
        *path.split('.').fold(metric.field(source), |parent, key| parent.field(key)) = flat[source][name].clone();
    }
    if side == "target" {
        let target = metric.field(source).field(side);
        let kinds = [("averageUtilization", "Utilization"), ("averageValue", "AverageValue")];
        target.set("type", kinds.iter().find(|(field, _)| !target[field].is_null()).map_or("Value", |(_, kind)| kind));
        // Upstream's annotation has a zero where an object's metric has an average instead.
        if target["value"] == "0" && target["type"] != "Value" {
            target.unset("value");
        }
    }
    metric
}

/// `value` with the first letter of every key changed.
fn with_initials(value: &Value, change: fn(&mut str)) -> Value {
    let entry = |(key, value): (&str, &Value)| {
        let mut key = key.to_owned();
        key.get_mut(..1).into_iter().for_each(change);
        (key, with_initials(value, change))
    };
    match value {
        Value::Object(_) => value.entries().map(entry).collect(),
        Value::Array(items) => items.iter().map(|item| with_initials(item, change)).collect(),
        _ => value.clone(),
    }
}
