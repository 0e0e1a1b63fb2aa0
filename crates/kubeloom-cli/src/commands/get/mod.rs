//! `kubeloom get`

mod cell;
mod custom_columns;
mod everything;
mod sort;
mod table;
mod view;
mod watch;

use clap::Args;
use futures_util::{StreamExt, stream};
use kubeloom::{ErrorKind, List, Object, Selection, Table};

use crate::error::{Error, Result};
use crate::flags::{Target, Targets};
use crate::output::Output;
use crate::print;
use crate::session::Session;
use crate::switch::Switch;
use everything::Seen;
use sort::SortKey;
use table::{Layout, Tables};
use view::{Objects, View};
pub use watch::relay;

/// How many names or types are fetched at once.
const CONCURRENCY: usize = 16;

/// Show objects, as a table or in another format
///
/// The type `everything` stands for every kind that has namespaces and can be listed, custom ones too.
///
/// Besides the common formats, -o takes wide, custom-columns=HEADER:PATH,... and custom-columns-file=FILE.
#[derive(Args)]
pub struct Get {
    #[command(flatten)]
    targets: Targets,

    #[command(flatten)]
    output: Output,

    #[command(flatten)]
    layout: Layout,

    /// Order by the value at this JSONPath, such as .metadata.creationTimestamp
    #[arg(long, value_name = "PATH")]
    sort_by: Option<String>,

    /// Take an absent object for no error
    #[arg(long)]
    ignore_not_found: bool,

    /// Go on to show each change
    #[arg(short, long)]
    watch: bool,

    /// Show only the changes
    #[arg(long)]
    watch_only: bool,

    /// Say of each change whether it is ADDED, MODIFIED or DELETED
    #[arg(long)]
    output_watch_events: bool,

    /// Show this subresource of the named objects, such as status or scale
    #[arg(long, value_name = "NAME")]
    subresource: Option<String>,

    /// How many objects to fetch in one request; 0 is all
    #[arg(long, value_name = "N", default_value_t = 500)]
    chunk_size: u32,

    /// Let the server choose the columns; with false they are a name and an age [default: true]
    #[arg(long, optional_bool())]
    server_print: Option<bool>,

    /// Print the server's answer for this path and query
    #[arg(long, value_name = "PATH")]
    #[arg(conflicts_with_all = ["words", "paths", "output", "selector", "watch", "watch_only"])]
    raw: Option<String>,

    /// Whether the types were given as `everything`.
    #[arg(skip)]
    is_everything: bool,
}

impl Get {
    /// Whether it has all its answers before it prints, and reads no manifests.
    pub fn is_brief(&self) -> bool {
        !self.watch && !self.watch_only && self.raw.is_none() && self.targets.files.is_empty()
    }

    pub async fn run(mut self, session: &Session) -> Result<()> {
        if let Some(path) = &self.raw {
            return crate::raw::get(session, path).await;
        }
        let is_watch = self.watch || self.watch_only;
        if self.output_watch_events && !is_watch {
            return Err(Error::usage("--output-watch-events needs --watch or --watch-only"));
        }
        let view = View::new(&self.output, &self.layout, self.targets.all_namespaces)?;
        let key = self.sort_by.as_deref().filter(|path| !path.is_empty()).map(SortKey::parse).transpose()?;
        self.targets = self.targets.or_all();
        self.is_everything = everything::spell_out(session, &mut self.targets.words).await?;
        let targets = self.targets.resolve(session).await?;
        if self.subresource.is_some() && (is_watch || targets.iter().any(|it| matches!(it, Target::Many(_)))) {
            return Err(Error::usage("--subresource needs objects by name, and cannot be watched"));
        }
        match view {
            view if is_watch => self.follow(session, &targets, view).await,
            View::Tables(view) => self.show_tables(session, &targets, view, key).await,
            View::Objects(view) => self.show_objects(session, &targets, view, key).await,
        }
    }

    async fn show_tables(
        &self,
        session: &Session,
        targets: &[Target],
        mut view: Tables,
        key: Option<SortKey>,
    ) -> Result<()> {
        let mut sections = Vec::<(&Target, Table)>::new();
        for (target, table) in self.gather(session, targets, |target| self.table(target, key.is_some())).await {
            match sections.last_mut() {
                Some((last, above)) if last.resource() == target.resource() => above.rows.extend(table.rows),
                _ => sections.push((target, table)),
            }
        }
        if self.is_everything {
            let mut seen = Seen::default();
            for (target, table) in &mut sections {
                table.rows.retain(|row| seen.is_new(&target.resource().kind, &row.object));
            }
        }
        view.layout.show_kind |= sections.len() > 1 || self.is_everything;
        let is_empty = sections.iter().all(|(_, table)| table.rows.is_empty());
        for (target, mut table) in sections {
            if let Some(key) = &key
                && table.rows.len() > 1
                && !key.sort(&mut table.rows, |row| &row.object)?
            {
                if !self.asks_for_tables() {
                    return Err(Error::usage(key.absence()));
                }
                // kubectl prints none of the server's rows then, and succeeds.
                print::warning(key.absence());
                table.rows.clear();
            }
            view.begin(target.resource());
            view.print(table, None)?;
        }
        if is_empty && !self.ignore_not_found && !session.has_failed() {
            print::none_found(targets.iter().find_map(Target::namespace));
        }
        Ok(())
    }

    async fn show_objects(
        &self,
        session: &Session,
        targets: &[Target],
        mut view: Objects,
        key: Option<SortKey>,
    ) -> Result<()> {
        let found = self.gather(session, targets, |target| self.objects(target)).await;
        let mut objects: Vec<_> = found.into_iter().flat_map(|(_, objects)| objects).collect();
        if self.is_everything {
            let mut seen = Seen::default();
            objects.retain(|object| seen.is_new(object.kind(), object));
        }
        if let Some(key) = &key
            && !key.sort(&mut objects, |object| object)?
        {
            return Err(Error::usage(key.absence()));
        }
        let is_one_file = self.targets.files.is_single();
        let is_single = match targets {
            [] | [_] if is_one_file => true,
            [Target::One(..)] => self.targets.files.is_empty(),
            _ => false,
        };
        match objects.len() {
            // As in kubectl, one file is shown whole or not at all.
            _ if is_one_file && session.has_failed() => Ok(()),
            0 if is_single || self.ignore_not_found => Ok(()),
            _ if is_single => view.print_each(objects, None),
            _ => view.print_list(objects),
        }
    }

    /// What each target gives, in order. Those that fail are reported and left out.
    async fn gather<'a, T, F: Future<Output = kubeloom::Result<T>>>(
        &self,
        session: &Session,
        targets: &'a [Target],
        fetch: impl Fn(&'a Target) -> F,
    ) -> Vec<(&'a Target, T)> {
        let outcomes: Vec<_> = stream::iter(targets).map(fetch).buffered(CONCURRENCY).collect().await;
        let wanted =
            targets.iter().zip(outcomes).filter(|(_, it)| !it.as_ref().is_err_and(|error| self.ignores(error)));
        let blame = |target: &Target, error| match self.is_everything {
            true => everything::unlisted(target.resource(), &error),
            false => Error::from(error),
        };
        wanted.filter_map(|(target, it)| Some((target, session.attempt(it.map_err(|it| blame(target, it)))?))).collect()
    }

    fn asks_for_tables(&self) -> bool {
        self.server_print != Some(false)
    }

    fn ignores(&self, error: &kubeloom::Error) -> bool {
        self.ignore_not_found && matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NamespaceNotFound)
    }

    async fn objects(&self, target: &Target) -> kubeloom::Result<Vec<Object>> {
        match (target, &self.subresource) {
            (Target::One(handle), None) => Ok(vec![handle.require().await?]),
            (Target::One(handle), Some(name)) => Ok(vec![handle.subresource(name).require().await?]),
            (Target::Many(selection), _) => self.list(selection).await,
        }
    }

    async fn table(&self, target: &Target, with_objects: bool) -> kubeloom::Result<Table> {
        if !self.asks_for_tables() {
            return self.objects(target).await.map(Table::of_objects);
        }
        let mut table = match (target, &self.subresource) {
            (Target::One(handle), None) => handle.table().await?,
            (Target::One(handle), Some(name)) => handle.subresource::<Object>(name).table().await?,
            (Target::Many(selection), _) => {
                let tables = self.list(selection).tables();
                let needs_metadata = self.targets.all_namespaces || self.layout.has_labels() || self.is_everything;
                let tables = match (with_objects, needs_metadata) {
                    (true, _) => tables.with_objects(),
                    (false, true) => tables,
                    (false, false) => tables.without_objects(),
                };
                return tables.joined().await;
            }
        };
        if with_objects {
            table.rows.iter_mut().zip(self.objects(target).await?).for_each(|(row, object)| row.object = object);
        }
        Ok(table)
    }

    fn list(&self, selection: &Selection<Object>) -> List<Object> {
        selection.list().page_size(self.chunk_size)
    }
}
