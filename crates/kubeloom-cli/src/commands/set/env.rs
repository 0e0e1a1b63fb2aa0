//! `set env`

use clap::Args;
use kubeloom::Object;
use kubeloom::set::Env;

use super::listing::Listing;
use super::update::Update;
use super::variables;
use crate::error::{Error, Result};
use crate::flags::{Record, Targets};
use crate::output::name_of;
use crate::print;
use crate::session::Session;
use crate::switch::Switch;

/// Change or list the environment variables of a pod's or a workload's containers
#[derive(Args)]
#[command(mut_arg("words", |words| words.help("TYPE NAME... or TYPE/NAME..., then KEY=VALUE to set, KEY- to remove")))]
pub struct SetEnv {
    #[command(flatten)]
    update: Update,

    /// The containers to change, where * stands for any text
    #[arg(short, long, value_name = "PATTERN", default_value = "*")]
    containers: String,

    /// A variable to set, or - to read a line for each from stdin. May be repeated
    #[arg(short, long, value_name = "NAME=VALUE")]
    env: Vec<String>,

    /// Set a variable that refers to each key of this ConfigMap or Secret
    #[arg(long, value_name = "TYPE/NAME", default_value = "", hide_default_value = true)]
    from: String,

    /// Only these keys of --from
    #[arg(long, value_name = "KEY", value_delimiter = ',')]
    keys: Vec<String>,

    /// Put this before the name of each variable that is set
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    prefix: String,

    /// Replace a value that is already set
    #[arg(long, optional_bool(), default_value = "true", action = clap::ArgAction::Set)]
    overwrite: bool,

    /// Print the variables as they would be, and change nothing
    #[arg(long)]
    list: bool,

    /// With --list, print the values that references stand for, those of Secrets too
    #[arg(long)]
    resolve: bool,
}

impl SetEnv {
    pub async fn run(mut self, session: &Session) -> Result<()> {
        self.env.extend(self.update.targets.take_operands(variables::is_variable));
        self.keys.retain(|key| !key.is_empty());
        self.update.ignore_names_if_local();
        self.check()?;
        let env = self.with_references(session, variables::parse(&self.env, &self.prefix)?).await?;
        let env = if self.overwrite { env } else { env.keep_existing() };
        let change = |object: &mut Object| object.set_env(&self.containers, &env);

        let mut items = self.update.all_or_none(session).await?;
        items.retain(|item| !self.misses_every_container(&item.object));
        if !self.list {
            return self.update.run(session, items, &Record::default(), "env updated", change).await;
        }
        let mut listing = Listing::new(session, self.resolve).await?;
        for mut item in items {
            match change(&mut item.object) {
                Ok(()) => listing.print(&item.object, &self.containers).await?,
                // kubectl's listing succeeds all the same.
                Err(error) => print::warning(error.message()),
            }
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        let (files, has_source) = (&self.update.targets.files, !self.from.is_empty());
        let reads_stdin = |words: &[String]| words.iter().any(|word| word == variables::STDIN);
        let has_format = self.update.output.format.as_ref().is_some_and(|format| !format.is_empty());
        Error::first_fault([
            (self.list && has_format, "--list has a format of its own; drop -o"),
            (!self.keys.is_empty() && !has_source, "--keys needs a ConfigMap or a Secret in --from"),
            (has_source && !files.is_empty(), "--from cannot be combined with -f; name the objects as arguments"),
            (reads_stdin(&self.env) && reads_stdin(&files.paths()), "stdin cannot hold both variables and manifests"),
        ])
    }

    async fn with_references(&self, session: &Session, mut env: Env) -> Result<Env> {
        if self.from.is_empty() {
            return Ok(env);
        }
        // As in kubectl, -l and --all also choose among the sources, so that --from may be a type alone.
        let mut sources = Targets::default();
        sources.words = vec![self.from.clone()];
        (sources.selector, sources.all) = (self.update.targets.selector.clone(), self.update.targets.all);
        for source in sources.objects(session).await?.into_iter().map(|found| found.object) {
            let keys = Env::keys_of(&source)?;
            for absent in self.keys.iter().filter(|key| source["data"][key].is_null()) {
                print::warning(format_args!("{} has no key {absent:?}", name_of(&source)));
            }
            for key in keys.filter(|key| self.keys.is_empty() || self.keys.iter().any(|wanted| wanted == key)) {
                let name = Env::name_for(key);
                if name != key {
                    print::warning(format_args!("the key {key} becomes the variable {}{name}", self.prefix));
                }
                env = env.refer(&format!("{}{name}", self.prefix), &source, key)?;
            }
        }
        Ok(env)
    }

    /// It is no failure, so that one pattern can be tried on many workloads.
    fn misses_every_container(&self, object: &Object) -> bool {
        let misses = object.containers_matching(&self.containers).is_ok_and(|containers| containers.is_empty());
        if misses {
            print::warning(format_args!("{} has no container that matches {:?}", name_of(object), self.containers));
        }
        misses
    }
}
