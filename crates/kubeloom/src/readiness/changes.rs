//! What every wait listens to: a watch or, where there is none to be had, repeated reads.

use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::sync::mpsc::UnboundedReceiver;

use crate::handles::{Address, Outage, Step, Watcher};
use crate::request::backoff;
use crate::{ErrorKind, Event, Named, Object, Result, Selection};

const MAX_POLL_INTERVAL: Duration = Duration::from_secs(1);

/// One object's part of a watch that serves many. It closes if that watch is refused.
pub(super) type Feed = UnboundedReceiver<Step<Object>>;

/// The changes to the objects at an address, without end.
pub(super) struct Changes<'a> {
    address: Address,
    source: Source,
    /// Bounds the reads that are under way for all the waits of a group.
    turns: &'a Semaphore,
}

enum Source {
    Watch(Box<Watcher<Object>>),
    Feed(Feed),
    Polls { count: u32, outage: Outage },
}

impl<'a> Changes<'a> {
    pub fn at(address: &Address, feed: Option<Feed>, turns: &'a Semaphore) -> Self {
        let watch = |selection: Selection<Object>| Source::Watch(Box::new(Watcher::new(selection.list()).or_poll()));
        let source = match (feed, &address.name, &address.subresource) {
            (Some(feed), ..) => Source::Feed(feed),
            (None, _, Some(_)) => Source::polls(),
            (None, Some(_), None) => watch(Named::at(address.clone()).selection()),
            (None, None, None) => watch(Selection::at(address.clone())),
        };
        Self { address: address.clone(), source, turns }
    }

    /// An error is final.
    pub async fn next(&mut self) -> Result<Step<Object>> {
        loop {
            match &mut self.source {
                Source::Watch(watcher) => match watcher.next().await {
                    Err(error) if matches!(error.kind(), ErrorKind::Forbidden | ErrorKind::Unsupported) => {}
                    // An account that may only read by name need not sit out the doubt about this refusal.
                    Ok(Step::Setback(error)) if error.is_forbidden() => {}
                    step => return step,
                },
                Source::Feed(feed) => {
                    if let Some(step) = feed.recv().await {
                        return Ok(step);
                    }
                }
                Source::Polls { count, outage } => {
                    if *count > 0 {
                        tokio::time::sleep(backoff(*count).min(MAX_POLL_INTERVAL).max(outage.pause())).await;
                    }
                    *count = count.saturating_add(1);
                    let _turn = self.turns.acquire().await;
                    return match read(&self.address).await.inspect(|_| outage.end()) {
                        Ok(objects) => Ok(Step::Event(Event::Listed(objects))),
                        Err(error) if outage.outlasts(&error) => Ok(Step::Setback(error)),
                        Err(error) => Err(error),
                    };
                }
            }
            let outage = match std::mem::replace(&mut self.source, Source::polls()) {
                Source::Watch(watcher) => watcher.into_outage(),
                _ => Outage::default(),
            };
            self.source = Source::Polls { count: 0, outage };
        }
    }
}

impl Source {
    fn polls() -> Self {
        Self::Polls { count: 0, outage: Outage::default() }
    }
}

/// The objects at an address. One that has a name is read with `get`, which is all that some accounts may do.
async fn read(address: &Address) -> Result<Vec<Object>> {
    match address.name {
        Some(_) => Ok(Named::at(address.clone()).get().await?.into_iter().collect()),
        None => Selection::at(address.clone()).list().await,
    }
}
