//! `get everything`. The word is spelt out here and not among the targets, so that no command which writes knows it.

use std::collections::HashSet;

use itertools::Itertools;
use kubeloom::{Object, ResourceInfo};
use kubeloom_api::json::ValueExt;

use crate::error::{Error, Result};
use crate::output::plural_of;
use crate::session::Session;

const WORD: &str = "everything";

/// Replaces the word in a list of types by the full names of all that it stands for, and says whether it did. The
/// groups that do not answer are reported.
pub async fn spell_out(session: &Session, words: &mut [String]) -> Result<bool> {
    let Some((types, names)) = words.split_first_mut().filter(|(types, _)| types.split(',').contains(&WORD)) else {
        return Ok(false);
    };
    let discovery = session.client().await?.discover().await?;
    if !discovery.candidates(WORD).is_empty() || !discovery.category(WORD).is_empty() {
        return Ok(false);
    }
    if let Some(name) = names.first() {
        return Err(Error::usage(format!("{WORD} takes no names; try --field-selector metadata.name={name}")));
    }
    for version in discovery.unavailable() {
        session.fail(Error::usage(format!("cannot list the kinds of {version}: it does not answer")));
    }
    let namespaced = discovery.listable().into_iter().filter(|resource| resource.namespaced);
    let all = namespaced.map(|it| format!("{}.{}.{}", it.plural, it.version, it.group)).join(",");
    *types = types.split(',').map(|name| if name == WORD { &all } else { name }).join(",");
    Ok(true)
}

/// The user did not name the resource, and the server's message may not either.
pub fn unlisted(resource: &ResourceInfo, error: &kubeloom::Error) -> Error {
    Error::usage(format!("cannot list {}: {}", plural_of(resource), error.message()))
}

/// The objects so far. An add-on may serve the same ones in two groups.
#[derive(Default)]
pub struct Seen(HashSet<(String, String)>);

impl Seen {
    pub fn is_new(&mut self, kind: &str, object: &Object) -> bool {
        object.at("metadata.uid").as_str().is_none_or(|uid| self.0.insert((kind.into(), uid.into())))
    }
}
