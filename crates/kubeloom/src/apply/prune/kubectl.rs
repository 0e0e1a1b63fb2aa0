//! Pruning by kubectl's rules, for tools that must do exactly what it does.

use std::collections::{BTreeSet, HashSet};

use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use kubeloom_api::json::ValueExt;
use serde_json::Value;

use super::{Leftover, Prune};
use crate::apply::{LAST_APPLIED, uid};
use crate::{Client, Result};

impl Prune {
    /// Finds what `kubectl apply --prune` would delete after it has applied these objects, and deletes nothing.
    ///
    /// That is whatever else has the annotation of client-side apply, among the [kinds](Self::kinds) that were named:
    /// first in the namespaces of the objects and of [`within`](Self::within), and then outside any. None of the
    /// safeguards of [`Apply::prune`](crate::apply::Apply::prune) holds, and an empty selector matches everything.
    pub fn leftovers_as_kubectl<'a>(
        &'a self,
        client: &Client,
        applied: &[&'a Value],
    ) -> BoxStream<'a, Result<Leftover>> {
        let kinds = self.kinds.iter().flatten().map(|kind| client.dynamic_for(kind.clone()));
        let (namespaced, global): (Vec<_>, Vec<_>) = kinds.partition(|kind| kind.resource().namespaced);
        let used = applied.iter().filter_map(|object| object.at("metadata.namespace").as_str());
        let namespaces: BTreeSet<_> = used.chain(self.namespaces.iter().map(String::as_str)).collect();
        let local = namespaces.into_iter().flat_map(|namespace| namespaced.iter().map(move |it| it.within(namespace)));
        let lists: Vec<_> = local.chain(global).map(|place| self.list(place.all())).collect();

        let kept: HashSet<_> = applied.iter().map(|object| uid(object)).collect();
        let left_out = move |mut found: Vec<Leftover>| {
            found.retain(|Leftover { object, .. }| {
                object.at("metadata.annotations").get(LAST_APPLIED).is_some() && !kept.contains(uid(object))
            });
            stream::iter(found).map(Ok)
        };
        stream::iter(lists).buffered(1).map_ok(left_out).try_flatten().boxed()
    }
}
