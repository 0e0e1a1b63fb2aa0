//! Finds and runs a program that builds kustomizations.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use kubeloom::Manifest;
use kubeloom::manifests::ManifestError;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::{path, redact};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// `kustomize build`, or else `kubectl kustomize`. Both take the same flags.
pub fn command() -> Result<Command> {
    // A folder of manifests that someone else wrote must not supply the program, as it could through a relative entry.
    let installed = |name| path::programs(name).filter(|program| program.is_absolute());
    let standalone = installed("kustomize").next().map(|program| (program, "build"));
    let built_in = || installed("kubectl").find(|it| has_kustomize(it)).map(|program| (program, "kustomize"));
    let (program, verb) = standalone.or_else(built_in).ok_or(Error::NoKustomize)?;
    let mut command = Command::new(program);
    command.arg(verb);
    Ok(command)
}

/// The manifests that a folder or a URL gives. The program's own warnings and errors go to stderr.
pub fn build(place: &str) -> Result<Vec<u8>> {
    let mut command = command()?;
    let built = command.args(["--", place]).stdin(Stdio::null()).stderr(Stdio::inherit()).output();
    match built.map_err(Error::io(format!("run {}", command.get_program().display())))? {
        built if built.status.success() => Ok(built.stdout),
        built => {
            let place = redact::url(place);
            Err(Error::usage(format!("cannot build the kustomization {place}: kustomize ended with {}", built.status)))
        }
    }
}

/// The folder to give to `-k`, if this is a kustomization that `-f` has read. Flux has a real kind of that name, which is
/// often in a file of that name.
pub fn folder_of(file: &Path, document: &std::result::Result<Manifest, ManifestError>) -> Option<PathBuf> {
    let is_one = match document {
        Ok(manifest) => manifest.group() == "kustomize.config.k8s.io",
        Err(_) => FILE_NAMES.iter().any(|name| file.ends_with(name)),
    };
    is_one.then(|| file.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new(".")).to_owned())
}

/// A `kubectl` may be a link to this program, a copy of it or a script that runs it. None of those has a kustomize.
fn has_kustomize(kubectl: &Path) -> bool {
    let mut version = Command::new(kubectl);
    version.args(["version", "--client", "--output=json"]).env("KUBERC", "off").stdin(Stdio::null());
    let versions = version.output().ok().and_then(|said| serde_json::from_slice::<Value>(&said.stdout).ok());
    versions.is_some_and(|versions| versions["kustomizeVersion"].is_string())
}
