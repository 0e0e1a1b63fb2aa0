//! Roles, their bindings, and service accounts.

use kubeloom::Object;
use kubeloom::access::Permission;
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
    for permission in Permission::in_rules(role["rules"].items()) {
        out.line(format_args!("  {}", permission.cells().join("\t")));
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
