//! What every wait listens to: a watch or, where there is none to be had, repeated reads.

use std::time::Duration;

use futures_util::TryStreamExt;
use kubeloom_api::json::ValueExt;

use super::{Readiness, expires};
use crate::handles::Address;
use crate::request::backoff;
use crate::{Error, ErrorKind, Event, Named, Object, Result, Selection, Watch};

const MAX_POLL_INTERVAL: Duration = Duration::from_secs(1);

/// The changes to the objects at an address, without end.
pub(super) struct Changes<'a> {
    address: &'a Address,
    watch: Option<Watch<Object>>,
    polls: u32,
}

impl<'a> Changes<'a> {
    pub fn at(address: &'a Address) -> Self {
        let watch = match (&address.name, &address.subresource) {
            (_, Some(_)) => None,
            (Some(_), None) => Some(Named::at(address.clone()).watch()),
            (None, None) => Some(Selection::at(address.clone()).watch()),
        };
        Self { address, watch, polls: 0 }
    }

    pub async fn next(&mut self) -> Result<Event<Object>> {
        if let Some(watch) = &mut self.watch {
            match watch.try_next().await {
                Ok(Some(event)) => return Ok(event),
                Err(error) if !matches!(error.kind(), ErrorKind::Forbidden | ErrorKind::Unsupported) => {
                    return Err(error);
                }
                Ok(None) | Err(_) => self.watch = None,
            }
        }
        if self.polls > 0 {
            tokio::time::sleep(backoff(self.polls).min(MAX_POLL_INTERVAL)).await;
        }
        self.polls = self.polls.saturating_add(1);
        Ok(Event::Listed(read(self.address).await?))
    }
}

/// The objects at an address. One that has a name is read with `get`, which is all that some accounts may do.
async fn read(address: &Address) -> Result<Vec<Object>> {
    match address.name {
        Some(_) => Ok(Named::at(address.clone()).get().await?.into_iter().collect()),
        None => Selection::at(address.clone()).list().await,
    }
}

impl Named<Object> {
    /// Keeps `latest` up to date for as long as it is in progress.
    pub(crate) async fn follow_readiness(
        &self,
        latest: &mut Object,
        listener: impl Fn(&Object, &Readiness),
    ) -> Result<()> {
        let is_over = |object: &Object| !matches!(Readiness::of(object), Readiness::InProgress(_));
        if is_over(latest) {
            return Ok(());
        }
        let is_over_with = |object: Object, latest: &mut Object| {
            listener(&object, &Readiness::of(&object));
            *latest = object;
            is_over(latest)
        };
        let was_seen = self.follow(|seen| seen.map_or(Some(false), |it| is_over_with(it, latest).then_some(true)));
        if was_seen.await? || self.final_state(latest).await.is_some_and(|last| is_over_with(last, latest)) {
            return Ok(());
        }
        let message = format!("{} {:?} was deleted during the wait", latest.kind(), latest.name());
        Err(Error::new(ErrorKind::Unattainable, message))
    }

    /// How a Job that is gone ended after `known`, if the server's history still tells. One with a short time to live
    /// can come and go before the first look.
    pub(crate) async fn final_state(&self, known: &Object) -> Option<Object> {
        if !expires(known) {
            return None;
        }
        let mut history = self.selection().list().watch_since(known.at("metadata.resourceVersion").text());
        loop {
            match history.try_next().await.ok()?? {
                Event::Deleted(last) => return Some(last),
                Event::Listed(_) => return None,
                Event::Added(_) | Event::Modified(_) => {}
            }
        }
    }

    /// Shows `judge` each state of the object, `None` while it is absent, until it gives a verdict.
    pub(crate) async fn follow<T>(&self, mut judge: impl FnMut(Option<Object>) -> Option<T>) -> Result<T> {
        let mut changes = Changes::at(&self.address);
        loop {
            let state = match changes.next().await? {
                Event::Listed(mut objects) => objects.pop(),
                Event::Added(object) | Event::Modified(object) => Some(object),
                Event::Deleted(_) => None,
            };
            if let Some(verdict) = judge(state) {
                return Ok(verdict);
            }
        }
    }
}
