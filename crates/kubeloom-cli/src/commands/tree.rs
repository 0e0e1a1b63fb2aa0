//! `kubeloom tree`

use clap::Args;
use kubeloom::ownership::Member;
use kubeloom::readiness::Readiness;

use crate::error::Result;
use crate::flags::Targets;
use crate::print;
use crate::session::Session;

/// Show what an object owns, which is what deleting it would take with it
#[derive(Args)]
pub struct Tree {
    #[command(flatten)]
    targets: Targets,
}

impl Tree {
    pub async fn run(self, session: &Session) -> Result<()> {
        let (mut rows, mut gaps) = (Vec::new(), std::collections::BTreeSet::new());
        for root in self.targets.objects(session).await? {
            let Some(tree) = session.attempt(session.client().await?.ownership_tree(&root.handle).await) else {
                continue;
            };
            rows.extend(tree.members.iter().zip(branches(&tree.members)).map(|(member, branch)| row(member, &branch)));
            gaps.extend(tree.unavailable.iter().map(|version| format!("{version} (unavailable)")));
            gaps.extend(tree.unlisted.iter().map(|(resource, error)| match error.is_forbidden() {
                true => format!("{resource} (forbidden)"),
                false => format!("{resource} ({})", error.message()),
            }));
        }
        if !rows.is_empty() {
            print::table(["NAMESPACE", "NAME", "STATUS"], &rows)?;
        } else if !session.has_failed() {
            print::none_found(None);
        }
        if !gaps.is_empty() {
            print::warning(format_args!("the tree may lack objects of {}", Vec::from_iter(gaps).join(", ")));
        }
        Ok(())
    }
}

/// The lines that lead to each member. Going upwards, a line is open at each depth that has a later sibling.
fn branches(members: &[Member]) -> Vec<String> {
    let mut open = Vec::new();
    let branch = |member: &Member| {
        open.resize(member.depth, false);
        let Some((has_sibling, above)) = open.split_last_mut() else { return String::new() };
        let trunk: String = above.iter().map(|&is_open| if is_open { "│ " } else { "  " }).collect();
        trunk + if std::mem::replace(has_sibling, true) { "├─" } else { "└─" }
    };
    let mut branches: Vec<_> = members.iter().rev().map(branch).collect();
    branches.reverse();
    branches
}

fn row(member: &Member, branch: &str) -> [String; 3] {
    let status = match &member.readiness {
        Ok(Readiness::InProgress(why)) => format!("in progress: {why}"),
        Ok(Readiness::Failed(why)) => format!("failed: {why}"),
        Ok(other) => other.to_string(),
        Err(error) => format!("unknown: {}", error.message()),
    };
    [
        member.metadata.namespace.clone().unwrap_or_default(),
        format!("{branch}{}/{}", member.resource.kind, member.metadata.name.as_deref().unwrap_or_default()),
        if member.survives { format!("{status} (another owner keeps it)") } else { status },
    ]
}
