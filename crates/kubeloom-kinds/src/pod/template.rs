//! Pod templates: the kind, and the part of every workload.

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;

use super::{annotations, defaults, spec, warnings};
use crate::strategy::Write;
use crate::table::{joined, or};
use crate::{Column, Field, Strategy, Traits};

pub struct PodTemplate;

impl Strategy for PodTemplate {
    fn traits(&self) -> Traits {
        Traits { generation: true, returns_deleted: true, ..Traits::BUILT_IN }
    }

    fn set_defaults(&self, object: &mut Value) {
        set_template_defaults(object.field("template"));
    }

    fn is_new_generation(&self, old: &Value, new: &Value) -> bool {
        old["template"] != new["template"]
    }

    fn validate(&self, object: Field<'_>, write: &Write<'_>) {
        validate_template(object.at("template"), write);
    }

    fn columns(&self) -> Vec<Column> {
        let [containers, images] = template_columns("template").map(|column| Column { priority: 0, ..column });
        let labels = Column::string("Pod Labels", |object| {
            let labels = object.at("template.metadata.labels").entries();
            or(&labels.map(|(key, value)| format!("{key}={}", value.text())).collect::<Vec<_>>().join(","), "<none>")
        });
        vec![Column::name(), containers, images, labels]
    }
}

/// Fills in what a template, the object with `metadata` and `spec`, leaves out.
pub fn set_template_defaults(template: &mut Value) {
    defaults::spec(template.field("spec"));
}

/// Checks a template, and warns of what is doubtful in it. Which restart policies suit it is for its kind to say.
pub fn validate_template(template: Field<'_>, write: &Write<'_>) {
    if template.old() == Some(template.value) {
        return;
    }
    let (metadata, spec) = (&template.value["metadata"], template.at("spec"));
    // Upstream leaves `metadata` out of these paths.
    template.at("labels").holding(&metadata["labels"]).labels();
    let annotations = template.at("annotations").holding(&metadata["annotations"]);
    annotations.annotations();
    annotations::validate(annotations, &spec);
    spec::validate(spec);
    annotations::match_profiles(&metadata["annotations"], spec);
    spec.at("ephemeralContainers").absent("ephemeral containers not allowed in pod template");
    warnings::for_template(template, write);
}

/// The wide columns `Containers` and `Images`, for the template at a dotted path.
pub fn template_columns(path: &'static str) -> [Column; 2] {
    [("Containers", "name"), ("Images", "image")].map(|(name, field)| {
        Column::string(name, move |object| joined(&object.at(path)["spec"]["containers"], field)).wide()
    })
}
