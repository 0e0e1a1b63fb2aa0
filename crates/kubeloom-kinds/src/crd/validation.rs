//! The rules for a CRD, other than those for its schemas.
//!
//! Upstream reports faults under the paths of its internal form, in which whatever all versions agree on has moved
//! up into `spec`.

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_1035_label, dns_subdomain};
use kubeloom_api::status::Problem;
use kubeloom_api::value::Value;

use super::{APPROVAL_ANNOTATION, is_protected, structural};
use crate::Field;
use crate::client_config;
use crate::formats::kind_name;
use crate::schema::Schema;
use crate::strategy::Write;

const MAX_SELECTABLE_FIELDS: usize = 8;

pub fn validate(definition: Field<'_>, write: &Write<'_>) {
    let spec = definition.at("spec");
    let expected = format!("{}.{}", spec["names"]["plural"].text(), spec["group"].text());
    let given = ["metadata.generateName", "metadata.name"].into_iter().filter_map(|path| definition.given(path));
    for name in given.filter(|name| write.old.is_none() && name.text() != expected) {
        name.invalid(r#"must be spec.names.plural+"."+spec.group"#);
    }
    if write.old.is_none() || spec.changed() {
        identity(spec, write);
        names(spec.at("names"));
        versions(spec, write);
        conversion(spec);
    }
    if write.subresource.is_empty() {
        stored_versions(definition.at("status.storedVersions"), &spec["versions"]);
    }
    if is_protected(spec["group"].text()) {
        approval(definition.at("metadata.annotations").key(APPROVAL_ANNOTATION));
    }
}

fn identity(spec: Field<'_>, write: &Write<'_>) {
    let group = spec.at("group");
    group.required_format(|group| match dns_subdomain(group) {
        faults if faults.is_empty() && !group.contains('.') => vec!["should be a domain with at least one dot".into()],
        faults => faults,
    });
    spec.at("scope").required_one_of(&["Cluster", "Namespaced"]);
    group.immutable();
    spec.at("names.plural").immutable();
    let conditions = write.old.map_or(&[][..], |old| old["status"]["conditions"].items());
    if conditions.iter().any(|condition| condition["type"] == "Established" && condition["status"] == "True") {
        spec.at("scope").immutable();
        spec.at("names.kind").immutable();
    }
}

fn names(names: Field<'_>) {
    for (resource, kind, list) in [("plural", "kind", "shortNames"), ("singular", "listKind", "categories")] {
        names.at(resource).required_format(dns_1035_label);
        names.at(kind).required_format(kind_name);
        names.at(list).each().for_each(|name| name.format(dns_1035_label));
    }
    if !names["kind"].is_blank() && names["kind"] == names["listKind"] {
        names.at("listKind").invalid("kind and listKind may not be the same");
    }
}

fn versions(spec: Field<'_>, write: &Write<'_>) {
    let (versions, mut seen) = (spec.at("versions"), HashSet::new());
    let refuse = |why| versions.invalid_as(versions.items(), why);
    if !versions.items().iter().all(|version| seen.insert(version["name"].text())) {
        refuse("must contain unique version names");
    }
    if versions.items().iter().filter(|version| version["storage"].flag()).count() != 1 {
        refuse("must have exactly one version marked as storage version");
    }
    spec.at("version").holding(&versions[0]["name"]).format_if_set(dns_1035_label);
    let is_shared = |key: &str| versions.items().iter().all(|version| version[key] == versions[0][key]);
    let has_status = |version: &Value| version["subresources"]["status"].is_object();
    for (index, version) in versions.each().enumerate() {
        version.at("name").format(dns_1035_label);
        if !version["deprecated"].flag()
            && let Some(warning) = version.given("deprecationWarning")
        {
            warning.invalid("can only be set for deprecated versions");
        }
        let part = |key, shared_as| match is_shared(key) {
            true => (index == 0).then(|| spec.at(shared_as).holding(&version.value[key])),
            false => Some(version.at(key)),
        };
        let schema = version.at("schema.openAPIV3Schema");
        if schema.is_null() {
            schema.missing("");
        } else if let Some(validation) = part("schema", "validation") {
            structural::validate(validation.at("openAPIV3Schema"), has_status(&version), write);
        }
        part("subresources", "subresources").inspect(|own| own.given("scale").into_iter().for_each(scale));
        part("additionalPrinterColumns", "additionalPrinterColumns").inspect(|own| own.each().for_each(column));
        part("selectableFields", "selectableFields")
            .filter(|own| !own.is_blank())
            .inspect(|own| selectable(*own, &schema));
    }
}

/// Says whether there is a path, and it has the right form.
fn simple_path(path: Field<'_>) -> bool {
    let is_simple = path.text().starts_with('.');
    if path.required() && !is_simple {
        path.invalid("must be a simple json path starting with .");
    }
    is_simple
}

/// A write to `scale` builds every level of its path before the object can be refused for its depth.
const MAX_SCALE_PATH: usize = 123;

fn scale(scale: Field<'_>) {
    let under = |path: Field<'_>, roots: &[&str], wording: &str| {
        if simple_path(path) && !roots.iter().any(|root| path.text().starts_with(root)) {
            path.invalid(format_args!("should be a json path under {wording}"));
        }
        if path.text().matches('.').count() > MAX_SCALE_PATH {
            path.forbidden(format_args!("kubeloom stores no object that is deeper than {MAX_SCALE_PATH} fields"));
        }
    };
    under(scale.at("specReplicasPath"), &[".spec."], ".spec");
    under(scale.at("statusReplicasPath"), &[".status."], ".status");
    if !scale["labelSelectorPath"].is_blank() {
        under(scale.at("labelSelectorPath"), &[".spec.", ".status."], "either .spec or .status");
    }
}

fn column(column: Field<'_>) {
    const TYPES: &str = "boolean,date,integer,number,string";
    column.at("name").required();
    if column["type"].is_blank() {
        column.at("type").missing(format_args!("must be one of {TYPES}"));
    }
    for (key, allowed) in [("type", TYPES), ("format", "byte,date,date-time,double,float,int32,int64,password")] {
        if !column[key].is_blank() && !allowed.split(',').any(|word| column[key] == word) {
            column.at(key).invalid(format_args!("must be one of {allowed}"));
        }
    }
    simple_path(column.at("JSONPath").holding(&column["jsonPath"]));
}

fn selectable(fields: Field<'_>, schema: &Value) {
    let (schema, mut seen) = (Schema::of_root(schema), HashSet::new());
    fields.max_items(MAX_SELECTABLE_FIELDS);
    for field in fields.each() {
        let path = field.at("jsonPath");
        match schema.follow(path.text()).map(|(_, found)| found.ty.as_str()) {
            _ if !path.required() => {}
            None => path.invalid("is an invalid path: does not refer to a valid field"),
            Some(_) if path.text().starts_with(".metadata.") => path.invalid("must not point to fields in metadata"),
            Some("boolean" | "integer" | "string") => path.unique(path.text().to_owned(), &mut seen),
            Some(_) => path.invalid(
                "must point to a field of type string, boolean or integer. \
                 Enum string fields and strings with formats are allowed.",
            ),
        }
    }
}

fn conversion(spec: Field<'_>) {
    let conversion = spec.at("conversion");
    let (strategy, webhook) = (conversion.at("strategy"), &conversion["webhook"]);
    let client = conversion.at("webhookClientConfig").holding(&webhook["clientConfig"]);
    let reviews = conversion.at("conversionReviewVersions").holding(&webhook["conversionReviewVersions"]);
    if spec["preserveUnknownFields"].flag() {
        let why =
            "cannot set to true, set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead";
        spec.at("preserveUnknownFields").invalid(why);
        if strategy.text() != "None" {
            strategy.invalid("must be None if spec.preserveUnknownFields is true");
        }
    }
    strategy.required_one_of(&["None", "Webhook"]);
    if strategy.text() != "Webhook" {
        return [client, reviews]
            .iter()
            .for_each(|own| own.absent("should not be set when strategy is not set to Webhook"));
    }
    if client.is_null() {
        client.missing("required when strategy is set to Webhook");
    } else if client["url"].is_null() == client["service"].is_null() {
        client.missing("exactly one of url or service is required");
    } else if let Some(service) = client.given("service") {
        service.at("name").required();
        service.at("namespace").required();
        client_config::validate_port(service.at("port"));
        client_config::path(service.at("path"));
    } else {
        client_config::url(client.at("url"));
    }
    let mut seen = HashSet::new();
    reviews.each().filter(|version| !seen.insert(version.text())).for_each(|again| again.invalid("duplicate version"));
    if reviews.required() && !seen.contains("v1") && !seen.contains("v1beta1") {
        reviews.invalid("must include at least one of v1, v1beta1");
    }
}

fn stored_versions(stored: Field<'_>, versions: &Value) {
    if stored.is_blank() {
        return stored.report(Problem::Invalid("null".into()), "must have at least one stored version");
    }
    for version in versions.items().iter().filter(|own| own["storage"].flag() && !stored.items().contains(&own["name"]))
    {
        stored.invalid(format_args!("must have the storage version {}", version["name"].text()));
    }
    for version in stored.each().filter(|name| !versions.items().iter().any(|own| own["name"] == *name.value)) {
        version.invalid(format_args!(
            "missing from spec.versions; {0} was previously a storage version, and must remain in spec.versions until \
             a storage migration ensures no data remains persisted in {0} and removes {0} from status.storedVersions",
            version.text()
        ));
    }
}

fn approval(annotation: Field<'_>) {
    const RULE: &str = r#"protected groups must have approval annotation "api-approved.kubernetes.io""#;
    const SOURCE: &str = "see https://github.com/kubernetes/enhancements/pull/1111";
    match annotation.text() {
        "" => annotation.missing(format_args!("{RULE}, {SOURCE}")),
        text if text.starts_with("unapproved") || kubeloom_cel::is_url_with_host(text) => {}
        _ => annotation
            .invalid(format_args!(r#"{RULE} with either a URL or a reason starting with "unapproved", {SOURCE}"#)),
    }
}
