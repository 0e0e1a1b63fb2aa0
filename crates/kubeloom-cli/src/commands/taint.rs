//! `kubeloom taint`

use clap::Args;
use kubeloom::nodes::{TaintEdit, TaintEffect};
use kubeloom::{Named, Object};

use super::cordon::as_node;
use crate::dry_run::DryRun;
use crate::error::{Error, Result};
use crate::flags::{SelectorText, Writing, names_of};
use crate::output::{Output, Printer};
use crate::print;
use crate::session::Session;

/// Add taints to nodes, or remove them
#[derive(Args)]
pub struct Taint {
    /// node [NAME...], then KEY[=VALUE]:EFFECT to add, and KEY- or KEY:EFFECT- to remove
    #[arg(value_name = "TARGET")]
    words: Vec<String>,

    /// The nodes with these labels, such as pool=spot
    #[arg(short = 'l', long, value_name = "LABELS", default_value = "", hide_default_value = true)]
    selector: SelectorText,

    /// Every node
    #[arg(long)]
    all: bool,

    /// Replace a taint that has the same key and effect
    #[arg(long)]
    overwrite: bool,

    #[command(flatten)]
    writing: Writing,

    #[command(flatten)]
    output: Output,
}

impl Taint {
    pub async fn run(self, session: &Session) -> Result<()> {
        let (targets, operands) = self.words.split_at(self.words.iter().take_while(|it| !is_operand(it)).count());
        let Some((kind, names)) = targets.split_first() else {
            return Err(Error::usage("begin with the type and the names: taint node NAME KEY=VALUE:EFFECT"));
        };
        let kind = kind.split('.').next().unwrap_or(kind).to_lowercase();
        Error::first_fault([
            (!["node", "nodes", "no"].contains(&&*kind), "only nodes have taints; write taint node NAME"),
            (operands.is_empty(), "give KEY[=VALUE]:EFFECT to add a taint, or KEY- to remove one"),
            (!operands.iter().all(|word| is_operand(word)), "the nodes must come before the taints"),
            (self.all && self.selector.is_given(), "--all cannot be combined with a selector"),
        ])?;
        let (edit, printer) = (TaintEdit::parse(operands)?, self.output.printer()?);
        let edit = if self.overwrite { edit.overwriting() } else { edit };
        for handle in self.handles(session, names, &edit).await? {
            if let Some(node) = session.attempt(self.change(&handle, &edit).await) {
                session.go_on_after(self.report(&printer, node, &edit))?;
            }
        }
        Ok(())
    }

    async fn handles(&self, session: &Session, names: &[String], edit: &TaintEdit) -> Result<Vec<Named<Object>>> {
        let nodes = session.client().await?.nodes().untyped();
        let selection = match self.selector.labels()? {
            Some(labels) => nodes.matching(&labels),
            None if self.all => nodes.all(),
            None if !names.is_empty() && !self.selector.is_given() => return names_of(session, &nodes, names).await,
            None => return Err(Error::usage("which nodes? Give their names, a selector that is not blank, or --all")),
        };
        // kubectl ignores the names, so the taint may reach more nodes than were meant.
        if !names.is_empty() {
            if edit.added_effects().any(|effect| effect == TaintEffect::NoExecute) {
                return Err(Error::usage("NoExecute deletes pods, so give either names, or -l or --all, but not both"));
            }
            print::warning("-l and --all override the names");
        }
        let listed = selection.list().metadata().await?;
        if listed.is_empty() {
            print::none_found(None);
        }
        Ok(listed.into_iter().map(|node| nodes.named(node.name.unwrap_or_default())).collect())
    }

    /// The taints are one field, so the write is tried again if someone else changes the node meanwhile.
    async fn change(&self, handle: &Named<Object>, edit: &TaintEdit) -> Result<Object> {
        let handle = as_node(handle)?;
        let outcome = if self.writing.is_client_only() {
            let mut node = handle.require().await?;
            edit.apply_to(&mut node).map(|()| node)
        } else {
            self.writing.configure(handle.try_edit(|node| edit.apply_to(node)), "kubectl-taint").await?
        };
        match outcome {
            Err(error) if error.is_already_exists() => Err(Error::usage(format!("{error}; --overwrite replaces it"))),
            outcome => Ok(outcome?),
        }
    }

    /// kubectl's line does not say that it was a dry run.
    fn report(&self, printer: &Printer, node: Object, edit: &TaintEdit) -> Result<()> {
        let verb = match (edit.added_effects().next().is_some(), edit.removes()) {
            (true, false) if !self.overwrite => "tainted",
            (false, true) if !self.overwrite => "untainted",
            _ => "modified",
        };
        match self.writing.is_client_only() {
            true => printer.report(&node, verb, DryRun::None),
            false => printer.report_typed(node.into(), verb, DryRun::None),
        }
    }
}

fn is_operand(word: &str) -> bool {
    word.contains(['=', ':']) || word.ends_with('-')
}
