//! FlowSchema.

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_label, dns_subdomain};
use kubeloom_api::value::Value;

use super::{EXEMPT, TRAITS};
use crate::strategy::Write;
use crate::table::condition;
use crate::{Column, Field, Strategy, Traits};

const VERBS: &[&str] = &["create", "delete", "deletecollection", "get", "list", "patch", "proxy", "update", "watch"];
/// Each kind of subject, with the field that describes it.
const SUBJECTS: [(&str, &str); 3] = [("Group", "group"), ("ServiceAccount", "serviceAccount"), ("User", "user")];

pub struct FlowSchema;

impl Strategy for FlowSchema {
    fn traits(&self) -> Traits {
        TRAITS
    }

    fn set_defaults(&self, object: &mut Value) {
        if object["spec"]["matchingPrecedence"].int() == 0 {
            object.field("spec").set("matchingPrecedence", 1000);
        }
    }

    fn validate(&self, object: Field<'_>, _: &Write<'_>) {
        let precedence = object.at("spec.matchingPrecedence");
        match precedence.int() {
            ..=0 => precedence.invalid("must be a positive value"),
            1 if object["metadata"]["name"] != EXEMPT => {
                precedence.invalid("only the schema named 'exempt' may have matchingPrecedence 1");
            }
            10_001.. => precedence.invalid("must not be greater than 10000"),
            _ => {}
        }
        if let Some(method) = object.given("spec.distinguisherMethod")
            && !matches!(method["type"].text(), "ByNamespace" | "ByUser")
        {
            method.at("type").holding(method.value).unsupported(&["ByNamespace", "ByUser"]);
        }
        let level = object.at("spec.priorityLevelConfiguration.name");
        if level.is_blank() {
            level.missing("must reference a priority level")
        } else {
            level.format(dns_subdomain)
        }
        object.at("spec.rules").each().for_each(rule);
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::text("PriorityLevel", "spec.priorityLevelConfiguration.name"),
            Column::count("MatchingPrecedence", |object| object["spec"]["matchingPrecedence"].int()),
            Column::text_or("DistinguisherMethod", "spec.distinguisherMethod.type", "<none>"),
            Column::age(),
            Column::string("MissingPL", |object| {
                condition(object, "Dangling")["status"].as_str().unwrap_or("?").into()
            }),
        ]
    }
}

fn rule(rule: Field<'_>) {
    let [subjects, resources, others] = ["subjects", "resourceRules", "nonResourceRules"].map(|list| rule.at(list));
    if subjects.is_blank() {
        subjects.missing("subjects must contain at least one value");
    }
    subjects.each().for_each(subject);
    if resources.is_blank() && others.is_blank() {
        rule.missing("at least one of resourceRules and nonResourceRules has to be non-empty");
    }
    resources.each().for_each(resource_rule);
    for other in others.each() {
        verbs(other.at("verbs"));
        let urls = other.at("nonResourceURLs");
        if enumerates(urls, "non-resource URLs", "nonResourceURLs must contain at least one value") {
            urls.each().for_each(url);
        }
    }
}

fn subject(subject: Field<'_>) {
    if !SUBJECTS.iter().any(|(kind, _)| subject["kind"] == *kind) {
        return subject.at("kind").unsupported(&SUBJECTS.map(|(kind, _)| kind));
    }
    for (kind, field) in SUBJECTS {
        let details = subject.at(field);
        let (name, namespace) = (details.at("name"), details.at("namespace"));
        if subject["kind"] != kind {
            details.absent(format_args!("{field} is forbidden when subject kind is not '{kind}'"));
        } else if details.is_null() {
            details.missing(format_args!("{field} is required when subject kind is '{kind}'"));
        } else if kind != "ServiceAccount" {
            name.required();
        } else {
            if name.text() != "*" {
                name.required_format(dns_subdomain);
            }
            if namespace.is_blank() {
                namespace.missing("must specify namespace for service account");
            }
            namespace.format_if_set(dns_label);
        }
    }
}

fn resource_rule(rule: Field<'_>) {
    verbs(rule.at("verbs"));
    enumerates(rule.at("apiGroups"), "api groups", "resource rules must supply at least one api group");
    enumerates(rule.at("resources"), "resources", "resource rules must supply at least one resource");
    let namespaces = rule.at("namespaces");
    let if_empty = "resource rules that are not cluster scoped must supply at least one namespace";
    if !(namespaces.is_blank() && rule["clusterScope"].flag()) && enumerates(namespaces, "namespaces", if_empty) {
        for namespace in namespaces.each() {
            for why in dns_label(namespace.text()) {
                namespace.invalid(format_args!("each member of this list must be '*' or a DNS-1123 label; {why}"));
            }
        }
    }
}

/// Refuses an empty list and a wildcard that has company, and says whether the list is free of wildcards.
fn enumerates(list: Field<'_>, what: &str, if_empty: &str) -> bool {
    if list.is_blank() {
        list.missing(if_empty);
    }
    list.lone_wildcard(what);
    list.items().iter().all(|item| item != "*")
}

fn verbs(verbs: Field<'_>) {
    let is_known = |verb: &Value| VERBS.contains(&verb.text());
    if enumerates(verbs, "verbs", "verbs must contain at least one value") && !verbs.items().iter().all(is_known) {
        verbs.unsupported(VERBS);
    }
}

fn url(url: Field<'_>) {
    url.invalid(match url.text() {
        "" => "must not be empty",
        path if !path.starts_with('/') => "must start with slash",
        path if path.contains(' ') => "must not contain white-space",
        path if path.contains("//") => "must not contain double slash",
        path if path.strip_suffix("/*").unwrap_or(path).contains('*') => "wildcard can only do suffix matching",
        _ => return,
    });
}
