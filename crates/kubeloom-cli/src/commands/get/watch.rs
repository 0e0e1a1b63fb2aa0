//! `get --watch`

use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use kubeloom::{Event, Table, Watch};

use super::{Get, View};
use crate::error::{Error, Result};
use crate::flags::Target;
use crate::print;
use crate::progress::warn_of_outage;
use crate::session::Session;

impl Get {
    /// Prints changes until interrupted, or until `--request-timeout` has passed. An outage does not end it.
    pub(super) async fn follow(&self, session: &Session, targets: &[Target], view: View) -> Result<()> {
        let selection = match targets {
            [Target::Many(selection)] => selection.clone(),
            [Target::One(handle)] => match handle.require().await {
                Err(error) if !self.ignores(&error) => return Err(error.into()),
                _ => handle.selection(),
            },
            _ => return Err(Error::usage("--watch takes one type or one object")),
        };
        if self.sort_by.is_some() {
            print::warning("--sort-by does not apply to a watch");
        }
        let list = self.list(&selection);
        match view {
            View::Objects(mut view) => {
                self.show_changes(session, list.watch(), |objects, event| view.print_each(objects, event)).await
            }
            View::Tables(mut view) if !self.asks_for_tables() => {
                view.begin(selection.resource());
                let show = |objects, event: Option<&str>| view.print(Table::of_objects(objects), event);
                self.show_changes(session, list.watch(), show).await
            }
            View::Tables(mut view) => {
                view.begin(selection.resource());
                let show = |pages: Vec<Table>, event: Option<&str>| view.print(pages.into_iter().collect(), event);
                self.show_changes(session, list.tables().watch(), show).await
            }
        }
    }

    async fn show_changes<T>(
        &self,
        session: &Session,
        events: Watch<T>,
        mut show: impl FnMut(Vec<T>, Option<&str>) -> Result<()>,
    ) -> Result<()> {
        let mut skips = self.watch_only;
        relay(session, events, |items, change| match std::mem::take(&mut skips) {
            true => Ok(()),
            false => show(items, self.output_watch_events.then_some(change)),
        })
        .await
    }
}

/// Gives `show` the first list as `ADDED`, and then each change, until `--request-timeout` has passed.
pub async fn relay<T>(
    session: &Session,
    events: Watch<T>,
    mut show: impl FnMut(Vec<T>, &str) -> Result<()>,
) -> Result<()> {
    let mut events = events.report_after(Duration::ZERO);
    // As in kubectl, a first list that fails is the command's failure.
    if let Some(Event::Listed(items)) = events.try_next().await? {
        show(items, "ADDED")?;
    }
    let relaying = async {
        let mut has_warned = false;
        while let Some(event) = events.next().await {
            let was_failing = std::mem::replace(&mut has_warned, event.is_err());
            match event {
                Ok(Event::Listed(items)) => {
                    print::warning("the watch may have missed changes; what exists now follows");
                    show(items, "ADDED")?;
                }
                Ok(Event::Added(item)) => show(vec![item], "ADDED")?,
                Ok(Event::Modified(item)) => show(vec![item], "MODIFIED")?,
                Ok(Event::Deleted(item)) => show(vec![item], "DELETED")?,
                Err(error) if events.has_ended() => return Err(error.into()),
                Err(error) if !was_failing => warn_of_outage(&error),
                Err(_) => {}
            }
        }
        Ok(())
    };
    tokio::time::timeout(session.globals.request_timeout.unwrap_or(Duration::MAX), relaying).await.unwrap_or(Ok(()))
}
