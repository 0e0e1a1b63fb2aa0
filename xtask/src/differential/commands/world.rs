//! Two namespaces of upstream that are put back as they were before each run, and a folder to run in.
//!
//! Both programs run in the same world, so their outcomes can be compared as they are. Upstream must run without its
//! controllers, which would make changes of their own.

use std::env;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::case::{AWAY, Case, HOME, STDIN};
use super::outcome::{Objects, Outcome, fates};
use super::scene::{Kind, Scene, VOLUME};
use super::{diffs, objects};
use crate::api::{Api, CRDS, once_served};

/// A program that hangs is ended, and disagrees by its exit code.
const PATIENCE: &str = "120s";

pub struct World {
    api: Api,
    /// The programs' home, with the kubeconfig, their caches, and in `bin` their whole `PATH`.
    folder: TempDir,
    /// The namespaces that [`HOME`] and [`AWAY`] stand for.
    namespaces: [String; 2],
    /// Whether it has the cluster to itself.
    is_wide: bool,
    scene: Scene,
    /// The objects as they were created, and as they were last seen.
    pristine: Objects,
    current: Objects,
}

/// Returns once discovery and OpenAPI, which kubectl reads, have the kind.
pub fn define_widgets(kubeconfig: &Path) -> Result<()> {
    let api = Api::connect(kubeconfig)?;
    api.send("POST", CRDS, "application/json", &objects::widget_definition())?;
    once_served(|| api.get("/apis/example.com/v1/widgets"))?;
    once_served(|| api.get("/openapi/v3/apis/example.com/v1"))
}

impl World {
    pub fn new(kubeconfig: &Path, kubectl: &Path, is_wide: bool) -> Result<Self> {
        let (api, folder) = (Api::connect(kubeconfig)?, TempDir::with_prefix("kubeloom-world-")?);
        let suffix = fastrand::u32(..);
        let namespaces = ["home", "away"].map(|name| format!("{name}-{suffix:010}"));
        for name in &namespaces {
            api.create("/api/v1/namespaces", &json!({"metadata": {"name": name}}))?;
        }
        let mut config: Value = serde_json::from_slice(&fs::read(kubeconfig)?)?;
        for context in config.field("contexts").items_mut() {
            context.field("context").set("namespace", namespaces[0].as_str());
        }
        fs::write(folder.path().join("kubeconfig"), config.to_string())?;
        // The machine's own `kustomize` would be preferred, and may build otherwise than kubectl's.
        let bin = folder.path().join("bin");
        fs::create_dir(&bin)?;
        for (name, program) in [("kubectl", kubectl), ("diff", &on_path("diff")?), ("timeout", &on_path("timeout")?)] {
            symlink(program, bin.join(name))?;
        }
        let (scene, pristine, current) = Default::default();
        Ok(Self { api, folder, namespaces, is_wide, scene, pristine, current })
    }

    pub fn run(&mut self, program: &Path, case: &Case) -> Result<Outcome> {
        if self.scene != case.scene {
            self.clear()?;
            self.scene = case.scene;
        }
        self.reset()?;
        let files = TempDir::new_in(&self.folder)?;
        for file in &case.files {
            let path = files.path().join(file.path);
            fs::create_dir_all(path.parent().context("a file has no folder")?)?;
            fs::write(path, self.filled(&file.text()))?;
        }
        let done = Command::new("timeout")
            .arg(PATIENCE)
            .arg(program)
            .args(case.words.iter().map(|word| self.filled(word)))
            .env_clear()
            .envs([("HOME", self.folder.path()), ("KUBECONFIG", &self.folder.path().join("kubeconfig"))])
            .env("PATH", self.folder.path().join("bin"))
            // kubectl is over before collecting garbage would pay.
            .envs([("GOGC", "off"), ("GOMAXPROCS", "1")])
            .current_dir(&files)
            .stdin(File::open(files.path().join(STDIN)).map_or_else(|_| Stdio::null(), Stdio::from))
            .output()
            .with_context(|| format!("cannot run {}", program.display()))?;
        self.current = self.look()?;
        let [stdout, stderr] = [done.stdout, done.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ok(Outcome {
            code: done.status.code(),
            failure: if case.is_diff() { 2 } else { 1 },
            stdout: steady(case, &stdout),
            stderr,
            fates: fates(&self.pristine, &self.current),
        })
    }

    /// Deletes every object, so that a case which looks in all namespaces does not meet them.
    pub fn clear(&mut self) -> Result<()> {
        self.pristine.clear();
        self.remove_changed()
    }

    fn reset(&mut self) -> Result<()> {
        self.remove_changed()?;
        for object in self.scene.objects(self.is_wide) {
            let object: Value = serde_json::from_str(&self.filled(&object.to_string()))?;
            let collection = Kind::named(object["kind"].text())?.collection(object.at("metadata.namespace").text());
            let path = format!("{collection}/{}", object.at("metadata.name").text());
            if !self.current.contains_key(&path) {
                let mut created = self.api.create(&collection, &object)?;
                if let Some(status) = object.get("status") {
                    created = self.api.must("PATCH", &format!("{path}/status"), &json!({"status": status}))?;
                }
                let created = self.released(&path, created)?;
                self.pristine.insert(path, untyped(created));
            }
        }
        self.current.clone_from(&self.pristine);
        Ok(())
    }

    fn remove_changed(&mut self) -> Result<()> {
        let pristine = &self.pristine;
        let changed: Vec<_> = self.current.extract_if(.., |path, object| pristine.get(path) != Some(object)).collect();
        for (path, object) in changed {
            // It goes with its last finalizer if it was being deleted, unless a grace period has yet to pass.
            let is_due = object.at("metadata.deletionGracePeriodSeconds") == 0;
            self.released(&path, object)?;
            if !is_due {
                self.api.must("DELETE", &path, &json!({"gracePeriodSeconds": 0}))?;
            }
        }
        Ok(())
    }

    /// Removes its finalizers, since no controller will.
    fn released(&self, path: &str, object: Value) -> Result<Value> {
        if object.at("metadata.finalizers").is_blank() {
            return Ok(object);
        }
        self.api.must("PATCH", path, &json!({"metadata": {"finalizers": null}}))
    }

    fn look(&self) -> Result<Objects> {
        let mut objects = Objects::new();
        let [home, _] = &self.namespaces;
        for kind in self.scene.kinds(self.is_wide) {
            for namespace in self.namespaces.iter().take(if kind.is_namespaced { 2 } else { 1 }) {
                let collection = kind.collection(namespace);
                for object in self.api.get(&collection)?["items"].items() {
                    let name = object.at("metadata.name").text();
                    if kind.is_namespaced || kind.name == VOLUME || name.starts_with(home) {
                        objects.insert(format!("{collection}/{name}"), untyped(object.clone()));
                    }
                }
            }
        }
        Ok(objects)
    }

    fn filled(&self, text: &str) -> String {
        text.replace(HOME, &self.namespaces[0]).replace(AWAY, &self.namespaces[1])
    }
}

/// Stdout without what is left to chance.
fn steady(case: &Case, stdout: &str) -> String {
    let mut lines: Vec<_> = stdout.split_inclusive('\n').collect();
    if case.is_unordered {
        lines.sort_unstable();
    }
    if case.is_diff() { lines.into_iter().filter_map(diffs::steady_line).collect() } else { lines.concat() }
}

fn on_path(name: &str) -> Result<PathBuf> {
    let folders = env::var_os("PATH").unwrap_or_default();
    let found = env::split_paths(&folders).map(|folder| folder.join(name)).find(|program| program.is_file());
    Ok(std::path::absolute(found.with_context(|| format!("{name} is not on PATH"))?)?)
}

/// As an item of a built-in list is.
fn untyped(mut object: Value) -> Value {
    object.unset("apiVersion");
    object.unset("kind");
    object
}
