//! Which objects a command acts on.

use clap::{Arg, Args};
use kubeloom::{Manifest, Named, Object, ResourceInfo, Selection};
use kubeloom_api::json::ValueExt;

use super::{Files, SelectorText, Untyped, words};
use crate::dry_run::DryRun;
use crate::error::{Error, Result};
use crate::session::Session;

#[derive(Args, Default)]
pub struct Targets {
    /// TYPE[,TYPE...] [NAME...], or TYPE/NAME...
    #[arg(value_name = "TARGET")]
    pub words: Vec<String>,

    #[command(flatten)]
    pub files: Files,

    /// Only objects with these labels, such as app=web,tier!=db
    #[arg(short = 'l', long, value_name = "LABELS", default_value = "", hide_default_value = true)]
    pub selector: SelectorText,

    /// Only objects with these fields, such as status.phase=Running
    #[arg(long, value_name = "FIELDS", default_value = "", hide_default_value = true)]
    pub field_selector: SelectorText,

    /// Every object of the types
    #[arg(long)]
    pub all: bool,

    /// Look in every namespace
    #[arg(short = 'A', long)]
    pub all_namespaces: bool,

    /// Whether `-l` with `-f` goes by the labels in the manifests, and not by those that the objects have now.
    #[arg(skip)]
    pub selects_manifests: bool,

    /// Whether `-A` overrides `-n`. Otherwise the two contradict each other.
    #[arg(skip)]
    is_lenient: bool,
}

/// How far a command that writes may go beyond the objects that it names.
#[derive(Clone, Copy)]
pub enum Reach {
    Names,
    Labels,
    Namespace,
}

impl Reach {
    /// Keeps a flag that goes further out of the command's help.
    pub fn conceal(self, flag: Arg) -> Arg {
        let is_excluded = flag.get_long().is_some_and(|long| self.excluded().contains(&long));
        if is_excluded { flag.hide(true) } else { flag }
    }

    fn excluded(self) -> &'static [&'static str] {
        match self {
            Self::Names => &["all-namespaces", "field-selector", "all", "selector"],
            Self::Labels => &["all-namespaces", "field-selector", "all"],
            Self::Namespace => &["all-namespaces", "field-selector"],
        }
    }
}

/// What the arguments point to, before anything is fetched.
#[derive(Clone)]
pub enum Target {
    One(Named<Object>),
    Many(Selection<Object>),
}

/// An object as the server has it.
pub struct Found {
    pub handle: Named<Object>,
    pub object: Object,
}

impl Targets {
    /// Takes the words from the first that is an operand, such as `key=value`, leaving those that name objects.
    pub fn take_operands(&mut self, is_operand: impl Fn(&str) -> bool) -> Vec<String> {
        self.words.split_off(self.words.iter().position(|word| is_operand(word)).unwrap_or(self.words.len()))
    }

    /// Lets a type without names mean all its objects, and `-A` override `-n`, as for commands that only read.
    pub fn or_all(mut self) -> Self {
        self.is_lenient = true;
        self.all |= matches!(self.words.as_slice(), [types] if !types.contains('/'));
        self
    }

    /// Fetches the objects. Those that cannot be fetched are reported and left out.
    pub async fn objects(&self, session: &Session) -> Result<Vec<Found>> {
        let mut found = Vec::new();
        for target in self.resolve(session).await? {
            found.extend(session.attempt(target.fetch(session).await).into_iter().flatten());
        }
        Ok(found)
    }

    /// The [objects](Self::objects) with their handles; or for `--local` the manifests as they are, with none.
    pub async fn local_or_live(
        &self,
        session: &Session,
        is_local: bool,
        dry_run: DryRun,
    ) -> Result<Vec<(Option<Named<Object>>, Object)>> {
        if !is_local {
            return Ok(self.objects(session).await?.into_iter().map(|it| (Some(it.handle), it.object)).collect());
        }
        Ok(self.manifests(session, dry_run)?.iter().map(|manifest| (None, manifest.value().clone().into())).collect())
    }

    /// The sound manifests, for a command that does not look their objects up.
    pub fn manifests(&self, session: &Session, dry_run: DryRun) -> Result<Vec<Manifest>> {
        if self.files.is_empty() || !self.words.is_empty() || dry_run == DryRun::Server {
            return Err(Error::usage("--local takes its objects from -f alone, and has no --dry-run=server"));
        }
        let manifests = self.files.read_sound(session, Untyped::IsSkipped);
        if manifests.is_empty() && !session.has_failed() {
            return Err(Error::NoObjects);
        }
        Ok(manifests)
    }

    /// Finds the resources. A manifest that has none is reported and left out.
    pub async fn resolve(&self, session: &Session) -> Result<Vec<Target>> {
        match (self.words.split_first(), self.files.is_empty()) {
            (None, true) => Err(Error::usage("name the objects: TYPE NAME, TYPE/NAME or -f PATH")),
            (None, false) => self.in_files(session).await,
            (Some(_), false) => Err(Error::usage("name the objects either with -f or as arguments, not both")),
            (Some((types, [])), true) if !types.contains('/') => self.selections(session, types).await,
            (Some((types, names)), true) => self.by_name(session, types, names).await,
        }
    }

    /// Whether either selector has a value, if only a blank one.
    pub fn is_selector_given(&self) -> bool {
        self.selector.is_given() || self.field_selector.is_given()
    }

    pub fn has_selector(&self) -> bool {
        !self.selector.is_blank() || !self.field_selector.is_blank()
    }

    async fn in_files(&self, session: &Session) -> Result<Vec<Target>> {
        if !self.field_selector.is_blank() {
            return Err(Error::usage("--field-selector does not apply to -f"));
        }
        let (labels, mut targets) = (self.selector.labels()?, Vec::new());
        let of_manifests = labels.clone().filter(|_| self.selects_manifests).unwrap_or_default();
        for manifest in self.files.read_selected(session, Untyped::IsSkipped, &of_manifests).await {
            let Some(handle) = session.attempt(self.handle_of(session, &manifest).await) else { continue };
            // One that cannot be read stays, for the command to report or ignore.
            if let Some(labels) = labels.as_ref().filter(|_| !self.selects_manifests)
                && handle.require().await.is_ok_and(|live| !labels.matches_labels(live.at("metadata.labels")))
            {
                continue;
            }
            targets.push(Target::One(handle));
        }
        Ok(targets)
    }

    async fn handle_of(&self, session: &Session, manifest: &Manifest) -> Result<Named<Object>> {
        let home = session.home_of(manifest).await?;
        let relies_on_namespace = manifest.namespace().is_none() || session.explicit_namespace().is_some();
        if self.all_namespaces && home.resource().namespaced && relies_on_namespace {
            return Err(Error::usage(format!("{manifest} needs one namespace; drop -A")));
        }
        Ok(home.named(manifest.name()))
    }

    /// Refuses the flags that would take a command further than kubectl lets it go.
    pub fn keep_within(&self, reach: Reach) -> Result<()> {
        let given = [self.all_namespaces, self.field_selector.is_given(), self.all, self.selector.is_given()];
        match reach.excluded().iter().zip(given).find(|(_, is_given)| *is_given) {
            Some((flag, _)) => Err(Error::usage(format!("this command takes no --{flag}"))),
            None => Ok(()),
        }
    }

    pub fn refuse_all_with_selector(&self) -> Result<()> {
        if self.all && self.is_selector_given() {
            return Err(Error::usage("--all cannot be combined with a selector"));
        }
        Ok(())
    }

    async fn selections(&self, session: &Session, types: &str) -> Result<Vec<Target>> {
        if !self.all && !self.has_selector() {
            let blank = if self.is_selector_given() { "the selector is blank, so " } else { "" };
            return Err(Error::usage(format!("{blank}which {types}? Give a name, a selector with -l, or --all")));
        }
        let labels = self.selector.labels()?.unwrap_or_default();
        let fields = self.field_selector.fields()?.unwrap_or_default();
        let is_torn = self.all_namespaces && session.explicit_namespace().is_some() && !self.is_lenient;
        let mut targets = Vec::new();
        for resources in words::resources(session, types).await? {
            let all = if self.all_namespaces { resources.everywhere() } else { resources.all() };
            let (selection, resource) = (all.matching(&labels).matching_fields(&fields), resources.resource());
            if !(is_torn && resource.namespaced) {
                targets.push(Target::Many(selection));
            } else if !selection.list().metadata().await?.is_empty() {
                session.fail(Error::usage(format!("-A and -n disagree on which {}; drop one", resource.plural)));
            }
        }
        Ok(targets)
    }

    async fn by_name(&self, session: &Session, types: &str, names: &[String]) -> Result<Vec<Target>> {
        if self.has_selector() {
            return Err(Error::usage("a name cannot be combined with a selector"));
        }
        let handles = match self.words.iter().any(|word| word.contains('/')) {
            true => words::pairs(session, &self.words).await?,
            false => words::product(session, types, names).await?,
        };
        if self.all_namespaces && handles.iter().any(|handle| handle.resource().namespaced) {
            return Err(Error::usage("a name needs one namespace; use -n, or -A --field-selector metadata.name=NAME"));
        }
        Ok(handles.into_iter().map(Target::One).collect())
    }
}

impl Target {
    pub fn resource(&self) -> &ResourceInfo {
        match self {
            Self::One(handle) => handle.resource(),
            Self::Many(selection) => selection.resource(),
        }
    }

    pub fn namespace(&self) -> Option<&str> {
        match self {
            Self::One(handle) => handle.namespace(),
            Self::Many(selection) => selection.namespace(),
        }
    }

    pub async fn fetch(self, session: &Session) -> Result<Vec<Found>> {
        match self {
            Self::One(handle) => Ok(vec![Found { object: handle.require().await?, handle }]),
            Self::Many(selection) => {
                let resources = session.client().await?.dynamic_for(selection.resource().clone());
                let found = |object: Object| {
                    let handle = resources.within(object.namespace().unwrap_or_default()).named(object.name());
                    Found { handle, object }
                };
                Ok(selection.list().await?.into_iter().map(found).collect())
            }
        }
    }
}
