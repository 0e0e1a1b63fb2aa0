//! `get --watch`

use std::time::Duration;

use futures_util::StreamExt;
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
        let (mut events, mut has_listed, mut has_warned) = (events.report_after(Duration::ZERO), false, false);
        let relaying = async {
            while let Some(event) = events.next().await {
                let event = match event {
                    Ok(event) => event,
                    // As in kubectl, a first list that fails is the command's failure.
                    Err(error) if events.has_ended() || !has_listed => return Err(error.into()),
                    Err(error) => {
                        if !std::mem::replace(&mut has_warned, true) {
                            warn_of_outage(&error);
                        }
                        continue;
                    }
                };
                has_warned = false;
                let is_first = !std::mem::replace(&mut has_listed, true);
                let (items, change) = match event {
                    Event::Listed(_) if is_first && self.watch_only => continue,
                    Event::Listed(items) if is_first => (items, "ADDED"),
                    Event::Listed(items) => {
                        print::warning("the watch fell behind and missed changes; what exists now follows");
                        (items, "ADDED")
                    }
                    Event::Added(item) => (vec![item], "ADDED"),
                    Event::Modified(item) => (vec![item], "MODIFIED"),
                    Event::Deleted(item) => (vec![item], "DELETED"),
                };
                show(items, self.output_watch_events.then_some(change))?;
            }
            Ok(())
        };
        match tokio::time::timeout(limit, relaying).await {
            Ok(outcome) => outcome,
            Err(_) if has_listed => Ok(()),
            Err(_) => Err(Error::usage(format!("the server did not answer within {limit:?}"))),
        }
    }
}
