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
        let (list, limit) = (self.list(&selection), session.globals.request_timeout.unwrap_or(Duration::MAX));
        match view {
            View::Objects(mut view) => {
                self.relay(list.watch(), limit, |objects, event| view.print_each(objects, event)).await
            }
            View::Tables(mut view) => {
                view.begin(selection.resource());
                let show = |pages: Vec<Table>, event: Option<&str>| view.print(pages.into_iter().collect(), event);
                self.relay(list.tables().watch(), limit, show).await
            }
        }
    }

    async fn relay<T>(
        &self,
        events: Watch<T>,
        limit: Duration,
        mut show: impl FnMut(Vec<T>, Option<&str>) -> Result<()>,
    ) -> Result<()> {
        let mut events = events.report_after(Duration::ZERO);
        let mut show = |items, change| show(items, self.output_watch_events.then_some(change));
        // As in kubectl, a first list that fails is the command's failure.
        if let Some(Event::Listed(items)) = events.try_next().await?
            && !self.watch_only
        {
            show(items, "ADDED")?;
        }
        let relaying = async {
            let mut has_warned = false;
            while let Some(event) = events.next().await {
                let was_failing = std::mem::replace(&mut has_warned, event.is_err());
                match event {
                    Ok(Event::Listed(items)) => {
                        print::warning("the watch fell behind and missed changes; what exists now follows");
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
        tokio::time::timeout(limit, relaying).await.unwrap_or(Ok(()))
    }
}
