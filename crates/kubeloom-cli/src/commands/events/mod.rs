//! `kubeloom events`

mod table;
mod tabs;

use clap::Args;
use jiff::Timestamp;
use kubeloom::{Object, Selection};
use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::Type;
use kubeloom_api::time::time_in;
use serde_json::{Value, json};

use super::get::relay;
use crate::error::{Error, Result};
use crate::output::{Format, Output, Printer, list_type};
use crate::print::{self, Columns};
use crate::session::Session;
use table::Table;

/// Show what has happened, the latest last
#[derive(Args)]
pub struct Events {
    /// Only the events of this object
    #[arg(long = "for", value_name = "TYPE/NAME", default_value = "", hide_default_value = true)]
    subject: String,

    /// Only those of these types: Normal, Warning
    #[arg(long, value_delimiter = ',')]
    types: Vec<String>,

    /// Look in every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,

    /// Go on to show each new or repeated event
    #[arg(short, long)]
    watch: bool,

    /// Leave out the line of headers
    #[arg(long)]
    no_headers: bool,

    /// How many events to fetch in one request; 0 is all
    #[arg(long, value_name = "N", default_value_t = 500)]
    chunk_size: u32,

    #[command(flatten)]
    output: Output,

    #[arg(hide = true)]
    ignored: Vec<String>,
}

impl Events {
    pub async fn run(mut self, session: &Session) -> Result<()> {
        if self.types == [""] {
            self.types.clear();
        }
        if let Some(other) = self.types.iter().find(|it| !["normal", "warning"].contains(&&*it.to_lowercase())) {
            return Err(Error::usage(format!("--types takes Normal and Warning, not {other:?}")));
        }
        if let Some(word) = self.ignored.first() {
            print::warning(format_args!(
                "as in kubectl, {word} is ignored; --for TYPE/NAME selects one object's events"
            ));
        }
        // As in kubectl, `--template` alone leaves the table.
        let printer = self.output.format.as_deref().filter(|it| !it.is_empty()).map(|_| self.output.printer());
        let (printer, selection) = (printer.transpose()?, self.selection(session).await?);
        let (mut table, mut columns) = (Table::new(self.no_headers, self.all_namespaces), Columns::default());
        let mut show = |printer: &Printer, document, ty| {
            print::out(tabs::expand(&printer.render_as(document, &ty)?, &mut columns))
        };
        let list = selection.list().page_size(self.chunk_size);
        if self.watch {
            let show_each = |events: Vec<Object>, change: &str| {
                // An event is deleted when it expires, which is no news.
                let mut news = events.into_iter().filter(|event| change != "DELETED" && self.wants(event));
                news.try_for_each(|event| match &printer {
                    Some(printer) => show(printer, event.into(), Type::of_kind("v1", "Event").unwrap_or(Type::Any)),
                    None => table.print(&[event]),
                })
            };
            return relay(session, list.watch(), show_each).await;
        }
        let mut events = list.await?;
        events.retain(|event| self.wants(event));
        events.sort_by_cached_key(|event| last_seen(event));
        match (&printer, selection.namespace()) {
            (_, Some(namespace)) if events.is_empty() => {
                print::note(format_args!("No events found in {namespace} namespace."));
            }
            (_, None) if events.is_empty() => print::note("No events found."),
            (Some(printer), _) if matches!(printer.format(), Format::Name) => {
                print::warning("as in kubectl, -o name prints nothing without --watch; use get events -o name");
            }
            (Some(printer), _) => {
                let list = json!({"apiVersion": "v1", "kind": "EventList", "metadata": {}, "items": events});
                show(printer, list, list_type("v1", "Event"))?;
            }
            (None, _) => table.print(&events)?,
        }
        Ok(())
    }

    async fn selection(&self, session: &Session) -> Result<Selection<Object>> {
        let events = session.client().await?.events().untyped();
        let all = if self.all_namespaces { events.everywhere() } else { events.all() };
        if self.subject.is_empty() {
            return Ok(all);
        }
        let Some((kind, name)) = self.subject.split_once('/').filter(|(_, name)| !name.contains('/')) else {
            return Err(Error::usage(format!("--for takes TYPE/NAME, not {:?}", self.subject)));
        };
        let resources = session.resource(kind).await?;
        if name.is_empty() {
            print::warning("--for has no name, so as in kubectl it selects every event");
            return Ok(all);
        }
        Ok(all
            .with_field("involvedObject.kind", &resources.resource().kind)
            .with_field("involvedObject.apiVersion", &resources.resource().api_version())
            .with_field("involvedObject.name", name))
    }

    fn wants(&self, event: &Object) -> bool {
        self.types.is_empty() || self.types.iter().any(|ty| ty.eq_ignore_ascii_case(event["type"].text()))
    }
}

fn last_seen(event: &Value) -> Option<Timestamp> {
    match &event["series"] {
        Value::Null => time_in(&event["lastTimestamp"]).or_else(|| time_in(&event["eventTime"])),
        series => time_in(&series["lastObservedTime"]),
    }
}
