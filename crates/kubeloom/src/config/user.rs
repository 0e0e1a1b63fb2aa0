//! The credentials of a kubeconfig's user.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use super::{Entry, Environment, cluster};
use crate::transport::credentials::{Interaction, Oidc, Plugin, Source, Stored};
use crate::transport::impersonation::Impersonation;
use crate::{Kubeconfig, Result};

const PLUGIN_VERSIONS: [&str; 2] = ["client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"];
/// The extension of a cluster that is meant for plugins.
const PLUGIN_EXTENSION: &str = "client.authentication.k8s.io/exec";

/// What the kubeconfig says outright wins, so that `--token` spares the user a plugin.
pub(super) fn credentials(
    user: &Entry,
    cluster: &Entry,
    kubeconfig: &Kubeconfig,
    environment: &Environment,
) -> Result<Source> {
    let stored = stored(user)?;
    match (&user.fields["exec"], &user.fields["auth-provider"]) {
        (Value::Null, Value::Null) => Ok(Source::Stored(stored)),
        (_, Value::Null) => {
            let plugin = plugin(user, cluster, environment)?;
            Ok(if stored.has_authorization() || stored.key_pair.is_some() {
                Source::Stored(stored)
            } else {
                Source::Plugin(plugin)
            })
        }
        (Value::Null, _) => {
            let oidc = oidc(user, kubeconfig, environment)?;
            Ok(if stored.has_authorization() { Source::Stored(stored) } else { Source::Oidc(oidc, stored) })
        }
        _ => Err(user.fault("has both exec and auth-provider").with_hint("remove auth-provider")),
    }
}

/// Each part that was `chosen` takes the place of that part of the kubeconfig's.
pub(super) fn impersonation(user: &Entry, chosen: Impersonation) -> Result<Impersonation> {
    let or = |chosen: String, field| if chosen.is_empty() { user.text(field).unwrap_or_default() } else { chosen };
    let extra = user.fields["as-user-extra"].entries();
    let texts = |values: &Value| values.items().iter().map(|value| value.text().to_owned()).collect();
    let merged = Impersonation {
        user: or(chosen.user, "as"),
        uid: or(chosen.uid, "as-uid"),
        groups: if chosen.groups.is_empty() { user.texts("as-groups") } else { chosen.groups },
        extra: extra.map(|(key, values)| (key.into(), texts(values))).collect(),
    };
    if merged.user.is_empty() && !(merged.uid.is_empty() && merged.groups.is_empty() && merged.extra.is_empty()) {
        return Err(user.fault("impersonates a uid, group or extra, but no user").with_hint("name one, as with --as"));
    }
    Ok(merged)
}

fn stored(user: &Entry) -> Result<Stored> {
    let login = match (user.text("username"), user.text("password")) {
        (None, None) => None,
        _ if user.text("token").or(user.text("tokenFile")).is_some() => {
            return Err(user.fault("has both a token and a username or password").with_hint("remove one"));
        }
        (name, password) => name.map(|name| (name, password.unwrap_or_default())),
    };
    let key_pair = match user.pem("client-certificate")? {
        Some(certificate) => Some((
            certificate,
            user.pem("client-key")?.ok_or_else(|| user.fault("has a client certificate and no client-key"))?,
        )),
        None => None,
    };
    Ok(Stored { token: user.text("token"), token_file: user.text("tokenFile").map(PathBuf::from), login, key_pair })
}

fn plugin(user: &Entry, cluster: &Entry, environment: &Environment) -> Result<Plugin> {
    let command = user.text("exec.command").ok_or_else(|| user.fault("has no exec.command"))?;
    let api_version = user.text("exec.apiVersion").filter(|version| PLUGIN_VERSIONS.contains(&version.as_str()));
    let api_version = api_version.ok_or_else(|| {
        user.fault("has an exec.apiVersion that is not supported")
            .with_hint(format!("write {}", PLUGIN_VERSIONS.join(" or ")))
    })?;
    let interaction = match user.fields.at("exec.interactiveMode").text() {
        "Never" => Interaction::Never,
        "IfAvailable" => Interaction::IfAvailable,
        "Always" => Interaction::Always,
        _ => return Err(user.fault("needs an exec.interactiveMode").with_hint("write Never, IfAvailable or Always")),
    };
    let variable = |item: &Value| match item["name"].text() {
        "" => Err(user.fault("has an item of exec.env with no name")),
        name => Ok((name.to_owned(), item["value"].text().to_owned())),
    };
    let env: Vec<_> = user.fields.at("exec.env").items().iter().map(variable).collect::<Result<_>>()?;
    // The plugin's own PATH is for the programs that it starts.
    let has_own_path = env.iter().any(|(name, _)| name == "PATH");
    let found = has_own_path.then(|| on_path(command.as_ref(), environment)).flatten();
    Ok(Plugin {
        command: found.unwrap_or_else(|| command.into()),
        args: user.texts("exec.args"),
        env,
        api_version,
        install_hint: user.text("exec.installHint"),
        interaction,
        cluster: user.fields.at("exec.provideClusterInfo").flag().then(|| described(cluster)).transpose()?,
    })
}

fn on_path(command: &Path, environment: &Environment) -> Option<PathBuf> {
    let path = environment.variable("PATH")?;
    std::env::split_paths(&path)
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join(command))
        .find(|it| it.is_file())
}

/// A cluster as plugins are told of it.
fn described(cluster: &Entry) -> Result<Value> {
    let extension = cluster.fields["extensions"].items().iter().find(|it| it["name"] == PLUGIN_EXTENSION);
    let mut described = json!({"config": extension.map(|it| &it["extension"])});
    for field in ["server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url", "disable-compression"] {
        if !cluster.fields[field].is_blank() && cluster.fields[field] != false {
            described.copy_field(field, &cluster.fields);
        }
    }
    if let Some(authority) = cluster.pem("certificate-authority")? {
        described.set("certificate-authority-data", BASE64_STANDARD.encode(authority.read()?));
    }
    Ok(described)
}

fn oidc(user: &Entry, kubeconfig: &Kubeconfig, environment: &Environment) -> Result<Oidc> {
    let provider = &user.fields["auth-provider"];
    let instead = match provider["name"].text() {
        "oidc" => None,
        "gcp" => Some("gke-gcloud-auth-plugin"),
        "azure" => Some("kubelogin"),
        _ => Some("a credential plugin"),
    };
    if let Some(instead) = instead {
        let error = user.fault(format_args!("has the auth-provider {}, which kubectl lacks too", provider["name"]));
        return Err(error.with_hint(format!("use {instead} under exec")));
    }
    let setting = |key: &str| user.text(&format!("auth-provider.config.{key}"));
    if let Some(key) = ["idp-issuer-url", "client-id"].into_iter().find(|key| setting(key).is_none()) {
        return Err(user.fault(format_args!("has an auth-provider with no {key}")));
    }
    let authority = match setting("idp-certificate-authority-data") {
        Some(data) => json!({"certificate-authority-data": data}),
        None => json!({"certificate-authority": setting("idp-certificate-authority")}),
    };
    let (issuer, environment) = (Entry::new("OIDC issuer", "", authority), environment.clone());
    Ok(Oidc {
        file: kubeconfig.file_of_user(&user.name)?.into(),
        user: user.name.clone(),
        loaded: setting("id-token").into(),
        route_to: Box::new(move |url| cluster::route_to(url, &issuer, &environment)),
    })
}
