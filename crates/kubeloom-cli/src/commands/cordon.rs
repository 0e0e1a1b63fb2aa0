//! `kubeloom cordon` and `kubeloom uncordon`, and the first step of `kubeloom drain`

use clap::Args;
use kubeloom::{Named, Object};
use kubeloom_api::json::ValueExt;

use crate::dry_run::DryRun;
use crate::error::{Error, Result};
use crate::flags::{DryRunFlag, SelectorText, names_of};
use crate::output::name_of;
use crate::print;
use crate::session::Session;

#[derive(Args)]
pub struct Cordon {
    /// NAME or node/NAME
    #[arg(value_name = "NODE")]
    names: Vec<String>,

    /// The nodes with these labels, such as pool=spot
    #[arg(short = 'l', long, value_name = "LABELS", default_value = "", hide_default_value = true)]
    selector: SelectorText,

    #[command(flatten)]
    pub dry_run: DryRunFlag,
}

impl Cordon {
    pub async fn run(self, session: &Session, is_schedulable: bool) -> Result<()> {
        for node in self.nodes(session, None).await? {
            session.go_on_after(self.mark(session, &node, is_schedulable).await)?;
        }
        Ok(())
    }

    /// All of them, or the first failure.
    pub async fn nodes(&self, session: &Session, page_size: Option<u32>) -> Result<Vec<Object>> {
        let is_named = !self.names.is_empty();
        Error::first_fault([
            (is_named && self.selector.is_given(), "a name cannot be combined with a selector"),
            (!is_named && self.selector.is_blank(), "which nodes? Give their names, or a selector that is not blank"),
        ])?;
        let all = session.client().await?.nodes().untyped();
        let mut nodes = match self.selector.labels()? {
            Some(labels) => {
                page_size.into_iter().fold(all.matching(&labels).list(), |it, size| it.page_size(size)).await?
            }
            None => Vec::new(),
        };
        for handle in names_of(session, &all, &self.names).await? {
            nodes.push(as_node(&handle)?.require().await?);
        }
        if nodes.is_empty() {
            print::none_found(None);
        }
        Ok(nodes)
    }

    /// Writes what the node lacks, and says so.
    pub async fn mark(&self, session: &Session, node: &Object, is_schedulable: bool) -> Result<()> {
        let handle = session.client().await?.nodes().named(node.name());
        let (write, state) =
            if is_schedulable { (handle.uncordon(), "uncordoned") } else { (handle.cordon(), "cordoned") };
        let write = write.field_manager("kubectl");
        match self.dry_run.mode {
            _ if node.at("spec.unschedulable").flag() != is_schedulable => {
                return self.say(node, &format!("already {state}"));
            }
            DryRun::Client => {}
            DryRun::Server => drop(write.dry_run().await?),
            DryRun::None => drop(write.await?),
        }
        self.say(node, state)
    }

    pub fn say(&self, node: &Object, state: &str) -> Result<()> {
        print::line(format_args!("{} {state}{}", name_of(node), self.dry_run.mode.suffix()))
    }
}

/// `TYPE/NAME` may name anything.
pub fn as_node(handle: &Named<Object>) -> Result<&Named<Object>> {
    match handle.resource() {
        resource if resource.group.is_empty() && resource.kind == "Node" => Ok(handle),
        resource => Err(Error::usage(format!("{}/{} is not a node", resource.plural, handle.name()))),
    }
}
