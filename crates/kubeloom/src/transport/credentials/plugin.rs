//! Credential plugins: programs that print an `ExecCredential`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use kubeloom_api::json::ValueExt;
use kubeloom_api::yaml;
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use tokio::process::Command;

use super::{Credential, bearer, instant_of};
use crate::transport::network::Identity;
use crate::{Error, ErrorKind, Result};

/// Enough for a login in a browser. A plugin that hangs would otherwise hold up every request for good.
const PATIENCE: Duration = Duration::from_secs(10 * 60);
const MAX_OUTPUT_BYTES: u64 = 4 << 20;

pub(crate) struct Plugin {
    pub command: PathBuf,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub api_version: String,
    pub install_hint: Option<String>,
    pub interaction: Interaction,
    /// What it is told of the cluster, if it asks to be.
    pub cluster: Option<Value>,
}

/// Whether a plugin reads the terminal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Interaction {
    Never,
    IfAvailable,
    Always,
}

impl Plugin {
    pub(super) async fn run(&self) -> Result<Credential> {
        let is_interactive = self.interaction != Interaction::Never && io::stdin().is_terminal();
        if self.interaction == Interaction::Always && !is_interactive {
            return Err(self.failure("needs a terminal, and standard input is none"));
        }
        let late = |_| Err(self.failure(format_args!("did not end within {PATIENCE:?}")));
        let output = tokio::time::timeout(PATIENCE, self.output(is_interactive)).await.unwrap_or_else(late)?;
        self.credential(&output)
    }

    /// Its stderr is the user's, who may have to read a code or a link there.
    async fn output(&self, is_interactive: bool) -> Result<String> {
        let mut spec = json!({"interactive": is_interactive});
        if let Some(cluster) = &self.cluster {
            spec.set("cluster", cluster.clone());
        }
        let info = json!({"kind": "ExecCredential", "apiVersion": self.api_version, "spec": spec});
        let mut child = Command::new(&self.command)
            .args(&self.args)
            .envs(self.env.iter().cloned())
            .env("KUBERNETES_EXEC_INFO", info.to_string())
            .stdin(if is_interactive { Stdio::inherit() } else { Stdio::null() })
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .map_err(|cause| {
                let hint = self.install_hint.as_deref().filter(|_| cause.kind() == io::ErrorKind::NotFound);
                let error = self.failure(format_args!("cannot be run: {cause}"));
                error.with_hint(hint.map_or("check the user's exec.command in the kubeconfig", str::trim))
            })?;
        let (mut output, broken) = (String::new(), |cause| self.failure(format_args!("cannot be read: {cause}")));
        if let Some(stdout) = child.stdout.take() {
            stdout.take(MAX_OUTPUT_BYTES).read_to_string(&mut output).await.map_err(broken)?;
        }
        match child.wait().await.map_err(broken)? {
            status if status.success() => Ok(output),
            status => Err(self.failure(format_args!("failed ({status})"))),
        }
    }

    /// No error quotes the output, which is secret.
    fn credential(&self, output: &str) -> Result<Credential> {
        let unfit = |problem: &str| self.failure(format_args!("printed {problem}"));
        let answer = serde_json::from_str(output).or_else(|_| yaml::parse(output)).unwrap_or_default();
        let (Value::Object(_), "" | "ExecCredential") = (&answer["status"], answer["kind"].text()) else {
            return Err(unfit("no ExecCredential with a status"));
        };
        if answer["apiVersion"] != self.api_version.as_str() {
            return Err(unfit(&format!("another apiVersion than the kubeconfig's {}", self.api_version)));
        }
        let field = |name: &str| match &answer["status"][name] {
            Value::String(text) if !text.is_empty() => Ok(Some(text.as_str())),
            Value::String(_) | Value::Null => Ok(None),
            _ => Err(unfit(&format!("a {name} that is not a string"))),
        };
        let identity = match (field("token")?, field("clientCertificateData")?, field("clientKeyData")?) {
            (_, Some(certificate), Some(key)) => Some(Identity::new(certificate.as_bytes(), key.as_bytes())?),
            (Some(_), None, None) => None,
            _ => return Err(unfit("neither a token alone nor a certificate with its key")),
        };
        // Go's zero time and the last year are how plugins say "never".
        let expiry =
            field("expirationTimestamp")?.filter(|time| !time.starts_with("0001-") && !time.starts_with("9999-"));
        let expiry = expiry.map(str::parse).transpose();
        let until = expiry.map_err(|_| unfit("an expirationTimestamp that is not in RFC 3339"))?.and_then(instant_of);
        Ok(Credential { authorization: field("token")?.map(bearer).transpose()?, identity, until })
    }

    fn failure(&self, problem: impl std::fmt::Display) -> Error {
        Error::new(ErrorKind::Config, format!("the credential plugin {:?} {problem}", self.command))
    }
}
