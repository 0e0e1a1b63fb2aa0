//! What every `set` command does: read the objects, change each, write it and print it.

use clap::Args;
use kubeloom::{Named, Object, generate};
use kubeloom_api::json::ValueExt;
use kubeloom_api::patch;
use kubeloom_api::schema::Type;
use serde_json::json;

use crate::error::{Error, Result};
use crate::flags::{Reach, Record, Targets, Writing};
use crate::output::{Output, name_of};
use crate::print;
use crate::session::Session;

const MANAGER: &str = "kubectl-set";

#[derive(Args)]
#[command(mut_args(|flag| Reach::Namespace.conceal(flag)))]
pub struct Update {
    #[command(flatten)]
    pub targets: Targets,

    /// Change the manifests as they are read, with no cluster
    #[arg(long)]
    pub local: bool,

    #[command(flatten)]
    writing: Writing,

    #[command(flatten)]
    pub output: Output,

    /// Whether an object is printed even if it needed no change.
    #[arg(skip)]
    pub reports_unchanged: bool,

    /// The resourceVersion that an object must have for the write.
    #[arg(skip)]
    pub version: Option<String>,
}

/// An object in its type's own form, with its handle unless it is local.
pub struct Item {
    handle: Option<Named<Object>>,
    pub object: Object,
}

impl Update {
    /// The objects that can be read. The others are reported.
    pub async fn each_readable(&self, session: &Session) -> Result<Vec<Item>> {
        self.targets.keep_within(Reach::Namespace)?;
        self.targets.refuse_all_with_selector()?;
        let objects = self.targets.local_or_live(session, self.local, self.writing.dry_run()).await?;
        Ok(objects
            .into_iter()
            .filter_map(|(handle, object)| session.attempt(Item::new(session, handle, object)))
            .collect())
    }

    /// The objects; or none, if any cannot be read.
    pub async fn all_or_none(&self, session: &Session) -> Result<Vec<Item>> {
        let items = self.each_readable(session).await?;
        Ok(if session.has_failed() { Vec::new() } else { items })
    }

    /// For the commands whose last word is the new value. kubectl gives them no `-l`.
    pub fn take_last_word(&mut self, role: &str) -> Result<String> {
        if self.targets.is_selector_given() {
            return Err(Error::usage("this command takes no selector to choose its objects by"));
        }
        self.targets.words.pop().ok_or_else(|| Error::usage(format!("name the objects, then give the {role}")))
    }

    /// Two of kubectl's commands pass over the names that the others refuse beside `--local`.
    pub fn ignore_names_if_local(&mut self) {
        if self.local && !self.targets.words.is_empty() {
            print::warning(format_args!("--local reads only -f, and ignores {}", self.targets.words.join(" ")));
            self.targets.words.clear();
        }
    }

    /// `done` is the verb that is printed. `change` runs again on the newest object for each attempt to write it.
    pub async fn run(
        &self,
        session: &Session,
        items: Vec<Item>,
        record: &Record,
        done: &str,
        change: impl Fn(&mut Object) -> kubeloom::Result<()> + Sync,
    ) -> Result<()> {
        let (printer, mut stamp) = (self.output.printer()?, json!({}));
        record.stamp(session, &mut stamp);
        let change = |object: &mut Object| change(object).map(|()| patch::merge(&mut **object, &stamp));
        for item in items {
            if let Some(object) = session.attempt(self.update(item, &change).await).flatten() {
                session.go_on_after(printer.report_typed(object.into(), done, self.writing.dry_run()))?;
            }
        }
        Ok(())
    }

    /// The object to print, if there is one.
    async fn update(
        &self,
        Item { handle, object }: Item,
        change: &(impl Fn(&mut Object) -> kubeloom::Result<()> + Sync),
    ) -> Result<Option<Object>> {
        let mut changed = object.clone();
        change(&mut changed)?;
        self.version.iter().for_each(|version| changed.field("metadata").set("resourceVersion", version.as_str()));
        generate::normalize(&mut changed)?;
        if changed == object && !self.reports_unchanged {
            return Ok(None);
        }
        let Some(handle) = handle.filter(|_| !self.writing.is_client_only()) else { return Ok(Some(changed)) };
        // kubectl's strategic patch can lose a variable that is set twice, or a subject that was added meanwhile.
        let edit = handle.try_edit(|live| self.check_version(live).and_then(|()| Ok(change(live)?)));
        self.writing.configure(edit, MANAGER).await?.map(Some)
    }

    fn check_version(&self, live: &Object) -> Result<()> {
        match (&self.version, live.at("metadata.resourceVersion").text()) {
            (Some(wanted), actual) if wanted != actual => {
                Err(Error::usage(format!("{} is at the resourceVersion {actual}, not {wanted}", name_of(live))))
            }
            _ => Ok(()),
        }
    }
}

impl Item {
    fn new(session: &Session, handle: Option<Named<Object>>, mut object: Object) -> Result<Self> {
        let name = name_of(&object);
        if Type::of_kind(object.api_version(), object.kind()).is_none() {
            return Err(Error::usage(format!("{name} is not of a built-in kind; change it with patch or edit")));
        }
        session.check_namespace(&name, object.namespace())?;
        let unknown = generate::normalize(&mut object).map_err(|error| Error::usage(format!("{name}: {error}")))?;
        if handle.is_none() && !unknown.is_empty() {
            print::warning(format_args!("{name} loses its unknown fields: {}", unknown.join(", ")));
        }
        Ok(Self { handle, object })
    }
}
