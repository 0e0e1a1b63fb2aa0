//! `kubeloom label` and `kubeloom annotate`

use std::collections::{BTreeMap, HashMap};

use clap::Args;
use kubeloom::rollout::CHANGE_CAUSE;
use kubeloom::{Named, Object, Patch};
use kubeloom_api::json::ValueExt;
use kubeloom_api::names::label_value;
use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::flags::{Record, Targets, Writing};
use crate::output::{Output, Printer, group_of, name_of};
use crate::print;
use crate::session::Session;

#[derive(Args)]
#[command(mut_arg("words", |words| words.help("TYPE NAME... or TYPE/NAME..., then KEY=VALUE to set and KEY- to remove")))]
pub struct Metadata {
    #[command(flatten)]
    targets: Targets,

    /// Replace a value that is already set
    #[arg(long)]
    overwrite: bool,

    /// Print them all as they would be, and change nothing
    #[arg(long, conflicts_with = "output")]
    list: bool,

    /// Change the manifests as they are read, with no cluster
    #[arg(long)]
    local: bool,

    /// Fail unless the one object is at this version
    #[arg(long, value_name = "VERSION")]
    resource_version: Option<String>,

    #[command(flatten)]
    writing: Writing,

    #[command(flatten)]
    record: Record,

    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Map {
    Labels,
    Annotations,
}

/// The new value of each key; none removes it.
type Changes<'a> = BTreeMap<&'a str, Option<&'a str>>;

impl Metadata {
    pub async fn run(mut self, session: &Session, map: Map) -> Result<()> {
        let operands = self.targets.take_operands(is_operand);
        let (changes, printer) = (map.parse(&operands)?, self.output.printer()?);
        if changes.is_empty() && !self.list {
            return Err(Error::usage("give KEY=VALUE to set, or KEY- to remove"));
        }
        self.targets.refuse_all_with_selector()?;
        self.resource_version.take_if(|version| version.is_empty());
        let objects = self.targets.local_or_live(session, self.local, self.writing.dry_run()).await?;
        let is_single = objects.len() <= 1 && !self.targets.all && !self.targets.has_selector();
        if self.resource_version.is_some() && !is_single {
            return Err(Error::usage("--resource-version needs one named object"));
        }
        if objects.is_empty() && !session.has_failed() {
            print::none_found(None);
        }
        let mut written = HashMap::new();
        for (handle, object) in objects {
            // An object that is named twice has changed since it was fetched.
            let uid = object.at("metadata.uid").text().to_owned();
            let object = written.get(&uid).cloned().unwrap_or(object);
            let handle = handle.filter(|_| !self.writing.is_client_only() && !self.list);
            if handle.is_some() {
                session.go_on_after(map.report_absent(&object, &operands))?;
            }
            let Some(mut changed) = session.attempt(self.changed(&object, map, &changes)) else { continue };
            if self.list {
                map.list(&changed, is_single)?;
                continue;
            }
            let mut patch = self.patch(map, &changes);
            if handle.is_some() {
                self.record.stamp(session, &mut changed);
                self.record.stamp(session, &mut patch);
            }
            let verb = self.verb(map, &object, &changed);
            match handle {
                Some(handle) => {
                    if let Some(stored) = session.attempt(self.send(&handle, map, patch).await) {
                        session.go_on_after(self.report(&printer, &stored, verb))?;
                        written.insert(uid, stored);
                    }
                }
                None => self.report(&printer, &changed, verb)?,
            }
        }
        Ok(())
    }

    fn changed(&self, object: &Object, map: Map, changes: &Changes) -> Result<Object> {
        // That one annotation is meant to be replaced at each change.
        let may_replace = |key: &str| self.overwrite || (map, key) == (Map::Annotations, CHANGE_CAUSE);
        for (&key, new) in changes.iter().filter(|(key, _)| !may_replace(key)) {
            if let Some((old, _)) = map.of(object)[key].as_str().zip(*new).filter(|(old, new)| old != new) {
                let name = name_of(object);
                return Err(Error::usage(format!("{name} already has {key}={old}; add --overwrite to replace it")));
            }
        }
        Ok(Patch::merge(self.patch(map, changes)).applied_to(object.clone().into())?.into())
    }

    async fn send(&self, handle: &Named<Object>, map: Map, patch: Value) -> kubeloom::Result<Object> {
        let manager = if map == Map::Labels { "kubectl-label" } else { "kubectl-annotate" };
        self.writing.configure(handle.patch(Patch::merge(patch)), manager).await
    }

    fn patch(&self, map: Map, changes: &Changes) -> Value {
        let mut metadata = json!({map.field(): changes});
        if let Some(version) = &self.resource_version {
            metadata.set("resourceVersion", version.as_str());
        }
        json!({"metadata": metadata})
    }

    /// kubectl calls any change that makes the object shorter a removal, unless it may have overwritten. It gives
    /// an object with no labels an empty map, which counts as a change.
    fn verb(&self, map: Map, before: &Object, after: &Object) -> &'static str {
        let (is_first, before, after) = (map.of(before).is_null(), &before["metadata"], &after["metadata"]);
        match map {
            Map::Annotations => "annotated",
            Map::Labels if before == after => "not labeled",
            Map::Labels if is_first => "labeled",
            Map::Labels if !self.overwrite && after.to_string().len() < before.to_string().len() => "unlabeled",
            Map::Labels => "labeled",
        }
    }

    fn report(&self, printer: &Printer, object: &Object, verb: &str) -> Result<()> {
        printer.report(object, verb, self.writing.dry_run())
    }
}

fn is_operand(word: &str) -> bool {
    (word.contains('=') && !word.starts_with('=')) || (word.len() > 1 && word.ends_with('-'))
}

impl Map {
    fn field(self) -> &'static str {
        if self == Self::Labels { "labels" } else { "annotations" }
    }

    fn of(self, object: &Object) -> &Value {
        &object["metadata"][self.field()]
    }

    fn parse(self, operands: &[String]) -> Result<Changes<'_>> {
        let mut changes = Changes::new();
        for operand in operands {
            let (key, value) = match (operand.split_once('='), operand.strip_suffix('-')) {
                (Some((key, value)), _) if !key.is_empty() => (key, Some(value)),
                (None, Some(key)) if !key.is_empty() => (key, None),
                _ => return Err(Error::usage(format!("{operand:?} is not KEY=VALUE or KEY-; objects come first"))),
            };
            if let Some(fault) = value.filter(|_| self == Self::Labels).and_then(|value| label_value(value).pop()) {
                return Err(Error::usage(format!("invalid label {operand:?}: {fault}")));
            }
            if changes.insert(key, value).is_some_and(|earlier| earlier.is_some() != value.is_some()) {
                return Err(Error::usage(format!("{key} cannot be both set and removed")));
            }
        }
        Ok(changes)
    }

    fn report_absent(self, object: &Object, operands: &[String]) -> Result<()> {
        let removed = operands.iter().filter(|it| !it.contains('=')).filter_map(|it| it.strip_suffix('-'));
        let mut absent = removed.filter(|key| self == Self::Labels && self.of(object)[key].is_null());
        absent.try_for_each(|key| print::line(format!("label {key:?} not found.")))
    }

    fn list(self, object: &Object, is_single: bool) -> Result<()> {
        let group = group_of(object.api_version());
        let heading = format!("Listing {} for {}.{group}/{}:", self.field(), object.kind(), object.name());
        if !is_single {
            print::line(heading)?;
        }
        let indent = if is_single { "" } else { " " };
        self.of(object).entries().try_for_each(|(key, value)| {
            format!("{indent}{key}={}", value.text()).split('\n').try_for_each(print::line)
        })
    }
}
