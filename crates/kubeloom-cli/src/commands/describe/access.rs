//! Roles, their bindings, and service accounts.

use std::collections::BTreeMap;

use kubeloom::Object;
use kubeloom_api::json::ValueExt;
use kubeloom_api::token_secret;
use serde_json::Value;

use super::sheet::Sheet;
use super::subject::Subject;
use super::words::each;

pub fn role(out: &mut Sheet, role: &Value) {
    out.fields(role, &[("Name", "metadata.name")]);
    out.labels_and_annotations(role);
    out.line("PolicyRule:");
    out.titles("  ", "Resources\tNon-Resource URLs\tResource Names\tVerbs");
    // A row for each resource and name with all its verbs, and one for each URL and verb.
    let (mut granted, mut rows) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for rule in role["rules"].items() {
        let texts = |field: &str| rule[field].items().iter().map(Value::text);
        let names: Vec<_> = texts("resourceNames").chain(rule["resourceNames"].is_blank().then_some("")).collect();
        for (group, resource) in texts("apiGroups").flat_map(|group| texts("resources").map(move |it| (group, it))) {
            for name in &names {
                let verbs = granted.entry((group, resource, *name)).or_default();
                for verb in texts("verbs") {
                    if !verbs.contains(&verb) {
                        verbs.push(verb);
                    }
                }
            }
        }
        for url in texts("nonResourceURLs") {
            rows.extend(texts("verbs").map(|verb| (verb.to_owned(), "", "", "", url)));
        }
    }
    rows.extend(
        granted.into_iter().map(|((group, resource, name), verbs)| (verbs.join(" "), group, resource, name, "")),
    );
    rows.sort_by_cached_key(|(verbs, group, resource, name, url)| format!("{verbs}]{group}]{resource}]{name}]{url}]"));
    for (verbs, group, resource, name, url) in rows {
        let (plural, subresource) = resource.split_at(resource.find('/').unwrap_or(resource.len()));
        let dot = if group.is_empty() { "" } else { "." };
        out.line(format_args!("  {plural}{dot}{group}{subresource}\t[{url}]\t[{name}]\t[{verbs}]"));
    }
}

pub fn binding(out: &mut Sheet, binding: &Value) {
    out.fields(binding, &[("Name", "metadata.name")]);
    out.labels_and_annotations(binding);
    out.line("Role:");
    out.fields(&binding["roleRef"], &[("  Kind", "kind"), ("  Name", "name")]);
    out.line("Subjects:");
    out.titles("  ", "Kind\tName\tNamespace");
    for it in binding["subjects"].items() {
        out.line(format_args!("  {}\t{}\t{}", it["kind"].text(), it["name"].text(), it["namespace"].text()));
    }
}

pub async fn service_account(out: &mut Sheet, subject: &Subject<'_>) {
    let account = subject.object;
    // For a user who may not list secrets, none is called missing.
    let secrets = subject.list(subject.nearby("v1", "secrets").all()).await.ok();
    let checked = |name: String| match &secrets {
        Some(secrets) if secrets.iter().all(|secret| secret.name() != name) => format!("{name} (not found)"),
        _ => name,
    };
    let is_token = |secret: &&Object| {
        let annotations = secret.at("metadata.annotations");
        secret["type"] == token_secret::TYPE
            && annotations[token_secret::ACCOUNT_NAME] == account["metadata"]["name"]
            && annotations[token_secret::ACCOUNT_UID] == account["metadata"]["uid"]
    };
    out.heading(account);
    out.list("Image pull secrets", each(&account["imagePullSecrets"], "name").map(checked));
    out.list("Mountable secrets", each(&account["secrets"], "name").map(checked));
    out.list("Tokens", secrets.iter().flatten().filter(is_token).map(|secret| secret.name().to_owned()));
}
