//! Settings for a cluster or a user, and the others that each one displaces.

use std::fs;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use super::edit::put;
use super::{Kubeconfig, Noun, faulty, paths, refusal};
use crate::Result;
use crate::debug::debug_by;

const INTERACTIVE_MODES: [&str; 3] = ["IfAvailable", "Never", "Always"];

/// What [`Kubeconfig::set_cluster`] changes. A field that is `None` stays as it is, and an empty text clears one. An
/// empty path leaves embedded content as it is.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct ClusterSettings {
    /// The API server's address. It clears a `tls_server_name` that is not given with it.
    pub server: Option<String>,
    /// The name that the server's certificate must have.
    pub tls_server_name: Option<String>,
    /// The proxy to go through.
    pub proxy_url: Option<String>,
    /// Whether to accept any certificate. `true` clears the authority.
    pub insecure_skip_tls_verify: Option<bool>,
    /// The file of the certificates to trust. It turns checking back on.
    pub certificate_authority: Option<String>,
    /// Whether to store that file's content, and not its path.
    pub embed: bool,
}

debug_by!(ClusterSettings { server, tls_server_name, insecure_skip_tls_verify, certificate_authority, embed });

/// What [`Kubeconfig::set_user`] changes. A field that is `None` stays as it is, and an empty text clears one. An
/// empty path leaves embedded content as it is.
///
/// The settings of an auth provider or an exec plugin apply only if the user has one, or is given one with them.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct UserSettings {
    /// The file of a certificate to authenticate with.
    pub client_certificate: Option<String>,
    /// The file of its key.
    pub client_key: Option<String>,
    /// Whether to store the content of those files, and not their paths.
    pub embed: bool,
    /// A bearer token. It clears the name and the password.
    pub token: Option<String>,
    /// A name for basic authentication. It clears the token.
    pub username: Option<String>,
    /// That name's password. It clears the token.
    pub password: Option<String>,
    /// The auth provider. Another than the user has starts with no settings.
    pub auth_provider: Option<String>,
    /// Settings of the auth provider to set, or with `None` to remove. Removals come first.
    pub auth_provider_config: Vec<(String, Option<String>)>,
    /// The exec plugin's program. It clears the arguments that are not given with it.
    pub exec_command: Option<String>,
    /// Its arguments, in place of all that it has, unless this is empty.
    pub exec_args: Vec<String>,
    /// Variables for it to set, or with `None` to remove. Removals come first.
    pub exec_env: Vec<(String, Option<String>)>,
    /// The version of the protocol that it speaks.
    pub exec_api_version: Option<String>,
    /// Whether it may use the terminal: `IfAvailable`, `Never` or `Always`.
    pub exec_interactive_mode: Option<String>,
    /// Whether it is told of the cluster.
    pub exec_provide_cluster_info: Option<bool>,
}

debug_by!(UserSettings { client_certificate, client_key, embed, username, auth_provider, exec_command });

impl Kubeconfig {
    /// Changes a cluster, and adds it if need be. A path is stored as relative if it is within the file's folder.
    pub fn set_cluster(&mut self, name: &str, settings: &ClusterSettings) -> Result<()> {
        settings.check()?;
        let files = file_fields("certificate-authority", &settings.certificate_authority, settings.embed)?;
        self.update(Noun::Cluster, name, |cluster| settings.apply(cluster, &files))
    }

    /// Changes a user, and adds it if need be. A path is stored as relative if it is within the file's folder.
    pub fn set_user(&mut self, name: &str, settings: &UserSettings) -> Result<()> {
        settings.check()?;
        let mut files = file_fields("client-certificate", &settings.client_certificate, settings.embed)?;
        files.extend(file_fields("client-key", &settings.client_key, settings.embed)?);
        self.update(Noun::User, name, |user| settings.apply(user, &files))
    }
}

impl ClusterSettings {
    fn check(&self) -> Result<()> {
        match is_given(&self.certificate_authority) {
            true if self.insecure_skip_tls_verify == Some(true) => {
                Err(refusal("a cluster cannot both have a certificate authority and skip the check; give one"))
            }
            false if self.embed => Err(refusal("there is nothing to embed; give a certificate authority")),
            _ => Ok(()),
        }
    }

    fn apply(&self, cluster: &mut Value, files: &[(String, String)]) {
        if self.server.is_some() {
            cluster.unset("tls-server-name");
        }
        put_given(cluster, [("server", &self.server), ("tls-server-name", &self.tls_server_name)]);
        put_given(cluster, [("proxy-url", &self.proxy_url)]);
        if let Some(skips) = self.insecure_skip_tls_verify {
            put(cluster, "insecure-skip-tls-verify", skips);
            if skips {
                cluster.unset("certificate-authority");
                cluster.unset("certificate-authority-data");
            }
        }
        if is_given(&self.certificate_authority) {
            cluster.unset("insecure-skip-tls-verify");
        }
        files.iter().for_each(|(field, text)| put(cluster, field, text.as_str()));
    }
}

impl UserSettings {
    fn check(&self) -> Result<()> {
        if is_given(&self.token) && self.is_basic() {
            Err(refusal("a user cannot have both a token and a name or password; give one"))
        } else if self.embed && !is_given(&self.client_certificate) && !is_given(&self.client_key) {
            Err(refusal("there is nothing to embed; give a client certificate or key"))
        } else if let Some(mode) = self.exec_interactive_mode.as_deref().filter(|it| !INTERACTIVE_MODES.contains(it)) {
            Err(refusal(format!("{mode:?} is no interactive mode; give one of {}", INTERACTIVE_MODES.join(", "))))
        } else {
            Ok(())
        }
    }

    fn is_basic(&self) -> bool {
        is_given(&self.username) || is_given(&self.password)
    }

    fn apply(&self, user: &mut Value, files: &[(String, String)]) {
        files.iter().for_each(|(field, text)| put(user, field, text.as_str()));
        put_given(user, [("token", &self.token), ("username", &self.username), ("password", &self.password)]);
        if is_given(&self.token) {
            user.unset("username");
            user.unset("password");
        } else if self.is_basic() {
            user.unset("token");
        }

        if let Some(name) = self.auth_provider.as_ref().filter(|name| user.at("auth-provider.name") != *name) {
            user.set("auth-provider", json!({"name": name}));
        }
        if let Some(provider) = user.get_mut("auth-provider") {
            provider.set_if_null("config", json!({}));
            let config = provider.field("config");
            removed(&self.auth_provider_config).for_each(|key| drop(config.unset(key)));
            assigned(&self.auth_provider_config).for_each(|(key, value)| config.set(key, value));
        }

        if let Some(command) = &self.exec_command {
            user.set_if_null("exec", json!({"env": null, "provideClusterInfo": false}));
            user.field("exec").set("command", command.as_str());
            user.field("exec").set("args", Value::Null);
        }
        user.get_mut("exec").into_iter().for_each(|exec| self.apply_to_exec(exec));
    }

    fn apply_to_exec(&self, exec: &mut Value) {
        put_given(exec, [("apiVersion", &self.exec_api_version), ("interactiveMode", &self.exec_interactive_mode)]);
        self.exec_provide_cluster_info.into_iter().for_each(|provides| exec.set("provideClusterInfo", provides));
        if !self.exec_args.is_empty() {
            exec.set("args", self.exec_args.clone());
        }
        let env = exec.field("env");
        for name in removed(&self.exec_env) {
            *env = env.items().iter().filter(|variable| variable["name"] != name).cloned().collect();
        }
        for (name, value) in assigned(&self.exec_env) {
            match env.items_mut().iter_mut().find(|variable| variable["name"] == name) {
                Some(variable) => variable.set("value", value),
                None => env.push(json!({"name": name, "value": value})),
            }
        }
    }
}

fn is_given(setting: &Option<String>) -> bool {
    setting.as_ref().is_some_and(|text| !text.is_empty())
}

fn put_given<const N: usize>(entry: &mut Value, settings: [(&str, &Option<String>); N]) {
    for (field, setting) in settings {
        setting.iter().for_each(|text| put(entry, field, text.as_str()));
    }
}

/// The fields that store a file's path or its content, in place of both.
fn file_fields(field: &str, path: &Option<String>, embed: bool) -> Result<Vec<(String, String)>> {
    let path = match path.as_deref() {
        None => return Ok(Vec::new()),
        // kubectl would store the working folder, and drop the content, of which there may be no other copy.
        Some("") => return Ok(vec![(field.into(), String::new())]),
        Some(path) => Path::new(path),
    };
    let stored = if embed {
        fs::read(path).map(|content| (String::new(), BASE64_STANDARD.encode(content)))
    } else {
        paths::whole(path).map(|path| (path.to_string_lossy().into_owned(), String::new()))
    };
    let (name, content) = stored.map_err(|cause| faulty(path, cause))?;
    Ok(vec![(field.into(), name), (format!("{field}-data"), content)])
}

fn removed(changes: &[(String, Option<String>)]) -> impl Iterator<Item = &str> {
    changes.iter().filter(|(_, value)| value.is_none()).map(|(key, _)| key.as_str())
}

fn assigned(changes: &[(String, Option<String>)]) -> impl Iterator<Item = (&str, &str)> {
    changes.iter().filter_map(|(key, value)| Some((key.as_str(), value.as_deref()?)))
}
