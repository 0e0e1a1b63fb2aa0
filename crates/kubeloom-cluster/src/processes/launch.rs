//! From a container's spec to a command line, an environment and a folder.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use kubeloom_api::json::ValueExt;
use kubeloom_api::user::User;
use kubeloom_api::value::json;
use kubeloom_apiserver::pod_token;
use kubeloom_controllers::runtime::{Launch, StartError, check_length, declared, expand};
use kubeloom_kinds::resources::SERVICE_ACCOUNTS;
use kubeloom_store::Key;

use super::Processes;

/// What all the processes of a container's run share.
pub struct Context {
    /// The container's own program and its arguments.
    pub arguments: Vec<String>,
    variables: BTreeMap<OsString, OsString>,
    directory: PathBuf,
}

impl Processes {
    /// Makes the pod's files, unless an earlier container has, and works out the rest.
    pub(super) fn prepare(&self, launch: &Launch<'_>) -> Result<Context, StartError> {
        let (Launch { pod, container, .. }, folder) = (launch, self.folder_of(launch.uid()));
        let (home, kubeconfig) = (folder.join("home"), folder.join("kubeconfig"));
        // A level at a time, so that the private folder is not made anew after a shutdown.
        for path in [&folder, &home] {
            fs::create_dir(path).or_else(|cause| if path.is_dir() { Ok(()) } else { Err(cause) })?;
        }
        if !kubeconfig.exists() {
            let mut file = tempfile::NamedTempFile::new_in(&folder)?;
            file.write_all(self.kubeconfig(launch)?.as_bytes())?;
            file.persist(&kubeconfig).map_err(|failure| failure.error)?;
        }

        let declared = declared(&self.reader, launch)?;
        let (mut arguments, mut length) = (Vec::new(), 0);
        for word in ["command", "args"].iter().flat_map(|list| container[list].items()) {
            let word = expand(word.text(), &declared)?;
            length += word.len();
            check_length(length)?;
            arguments.push(word);
        }
        let directory = home.join(container["workingDir"].text());
        let given = [
            ("PATH", std::env::var_os("PATH")),
            ("HOSTNAME", pod["spec"]["hostname"].as_str().or(pod["metadata"]["name"].as_str()).map(Into::into)),
            ("HOME", Some(home.into())),
            ("KUBECONFIG", Some(kubeconfig.into())),
        ];
        let given = given.into_iter().filter_map(|(name, value)| Some((name.into(), value?)));
        let variables = given.chain(declared.into_iter().map(|(name, value)| (name.into(), value.into()))).collect();
        Ok(Context { arguments, variables, directory })
    }

    /// A pod that declines its token still gets a kubeconfig, lest its programs look for another cluster.
    fn kubeconfig(&self, launch: &Launch<'_>) -> Result<String, StartError> {
        let spec = &launch.pod["spec"];
        let name = spec["serviceAccountName"].text();
        let account = self.reader.get(SERVICE_ACCOUNTS, &Key::new(launch.namespace(), name));
        let wish = "automountServiceAccountToken";
        let credentials = match account.filter(|it| spec[wish].as_bool().or(it.at(wish).as_bool()).unwrap_or(true)) {
            Some(account) => {
                let token = pod_token(&self.reader, &self.keys, &account, launch.pod);
                json!({"token": token.map_err(|status| StartError::Failed(status.to_string()))?})
            }
            None => json!({}),
        };
        Ok(self.keys.kubeconfig(&self.url, &User::service_account(launch.namespace(), name), credentials))
    }
}

impl Context {
    /// The command that runs `arguments` here, with no input.
    pub fn command(&self, arguments: &[String]) -> Result<Command, StartError> {
        let (program, rest) = arguments.split_first().ok_or(StartError::Failed("no command was given".into()))?;
        if !self.directory.is_dir() {
            return Err(StartError::Failed(format!("workingDir {:?} is no directory on this machine", self.directory)));
        }
        let mut command = Command::new(program);
        command.args(rest).env_clear().envs(&self.variables).current_dir(&self.directory).stdin(Stdio::null());
        Ok(command)
    }
}
