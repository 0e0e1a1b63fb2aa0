//! RoleBinding and ClusterRoleBinding.

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_subdomain, path_segment};
use kubeloom_api::status::Problem;
use kubeloom_api::value::Value;

use crate::index::{self, Entry, SUBJECTS};
use crate::strategy::Write;
use crate::{Column, Field, Strategy, Traits};

const GROUP: &str = "rbac.authorization.k8s.io";

pub struct Binding;

impl Strategy for Binding {
    fn traits(&self) -> Traits {
        super::TRAITS
    }

    fn set_defaults(&self, binding: &mut Value) {
        binding.field("roleRef").set_default("apiGroup", GROUP);
        for subject in binding.get_mut("subjects").map(Value::items_mut).unwrap_or_default() {
            if matches!(subject["kind"].text(), "User" | "Group") {
                subject.set_default("apiGroup", GROUP);
            }
        }
    }

    fn validate(&self, binding: Field<'_>, write: &Write<'_>) {
        let (role, is_namespaced) = (binding.at("roleRef"), write.info.namespaced);
        role.at("apiGroup").one_of(&[GROUP]);
        role.at("kind").one_of(if is_namespaced { &["Role", "ClusterRole"] } else { &["ClusterRole"] });
        role.at("name").required_format(path_segment);
        binding.at("subjects").each().for_each(|each| subject(each, is_namespaced));
        if role.changed() {
            let shown = role.quoted_struct(&["APIGroup", "Kind", "Name"].map(|field| (field, "\"\"")));
            role.report(Problem::Invalid(shown), "cannot change roleRef");
        }
    }

    fn index(&self, binding: &Value) -> Vec<Entry> {
        let entry = |subject: &Value| {
            let [kind, namespace, name] = ["kind", "namespace", "name"].map(|field| subject[field].text());
            (SUBJECTS, index::subject(kind, namespace, name, binding["metadata"]["namespace"].text()))
        };
        binding["subjects"].items().iter().map(entry).collect()
    }

    fn columns(&self) -> Vec<Column> {
        let role =
            |binding: &Value| format!("{}/{}", binding["roleRef"]["kind"].text(), binding["roleRef"]["name"].text());
        let subjects =
            |name: &str, kind: &'static str| Column::string(name, move |binding| names(binding, kind)).wide();
        vec![
            Column::name(),
            Column::string("Role", role),
            Column::age(),
            subjects("Users", "User"),
            subjects("Groups", "Group"),
            subjects("ServiceAccounts", "ServiceAccount"),
        ]
    }
}

fn subject(subject: Field<'_>, is_namespaced: bool) {
    subject.at("name").required();
    match subject["kind"].text() {
        "ServiceAccount" => {
            subject.at("name").format_if_set(dns_subdomain);
            subject.at("apiGroup").one_of(&[""]);
            if !is_namespaced {
                subject.at("namespace").required();
            }
        }
        "User" | "Group" => subject.at("apiGroup").one_of(&[GROUP]),
        _ => subject.at("kind").unsupported(&["ServiceAccount", "User", "Group"]),
    }
}

fn names(binding: &Value, kind: &str) -> String {
    let name = |subject: &Value| match kind {
        "ServiceAccount" => format!("{}/{}", subject["namespace"].text(), subject["name"].text()),
        _ => subject["name"].text().to_owned(),
    };
    binding["subjects"]
        .items()
        .iter()
        .filter(|subject| subject["kind"] == kind)
        .map(name)
        .collect::<Vec<_>>()
        .join(", ")
}
