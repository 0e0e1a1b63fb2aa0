//! `kubeloom top`

mod node;
mod pod;

use std::cmp::Reverse;

use clap::{Args, Subcommand};
use kubeloom::metrics::{Quantity, Usage};
use kubeloom::{ErrorKind, Object, Resources, Selection};

use crate::error::{Error, Result};
use crate::flags::SelectorText;
use crate::print::Columns;
use crate::session::Session;

const MEBIBYTE: i64 = 1 << 20;

/// Show the CPU and memory in use, as metrics-server reports it
#[derive(Args)]
pub struct Top {
    #[command(subcommand)]
    subject: Subject,
}

#[derive(Subcommand)]
enum Subject {
    #[command(visible_aliases = ["nodes", "no"])]
    Node(node::Node),
    #[command(visible_aliases = ["pods", "po"])]
    Pod(pod::Pod),
}

/// The flags that nodes and pods share.
#[derive(Args)]
struct Report {
    /// Only the one of this name
    #[arg(default_value = "", hide_default_value = true)]
    name: String,

    /// Only those with these labels, such as app=web,tier!=db
    #[arg(short = 'l', long, value_name = "LABELS", default_value = "", hide_default_value = true)]
    selector: SelectorText,

    /// Put first what uses the most cpu, or memory
    #[arg(long, value_name = "RESOURCE", value_parser = ["cpu", "memory", ""], hide_possible_values = true)]
    sort_by: Option<String>,

    /// Add the swap in use
    #[arg(long)]
    show_swap: bool,

    /// Leave out the line of headers
    #[arg(long)]
    no_headers: bool,

    /// Changes nothing: the same numbers are read as JSON
    #[arg(long = "use-protocol-buffers")]
    _use_protocol_buffers: bool,
}

impl Top {
    pub async fn run(self, session: &Session) -> Result<()> {
        match self.subject {
            Subject::Node(command) => command.run(session).await,
            Subject::Pod(command) => command.run(session).await,
        }
    }
}

impl Report {
    /// The one object of `resources` that is named, or else those of `selection` that `-l` selects.
    async fn fetch(&self, resources: &Resources<Object>, selection: Selection<Object>) -> Result<Vec<Object>> {
        Ok(match self.name.as_str() {
            "" => selection.matching(&self.selector.labels()?.unwrap_or_default()).list().page_size(0).await?,
            _ if self.selector.is_given() => return Err(Error::usage("a name cannot be combined with a selector")),
            name => vec![resources.named(name).require().await?],
        })
    }

    /// Like [`fetch`](Self::fetch), for metrics: each with its usage, in the order to print.
    async fn measure(&self, metrics: &Resources<Object>, selection: Selection<Object>) -> Result<Vec<(Object, Usage)>> {
        let objects = self.fetch(metrics, selection).await.map_err(|error| match error {
            Error::Client(error) if error.kind() == ErrorKind::Unserved => {
                Error::usage("Metrics API not available; install metrics-server in the cluster")
            }
            Error::Client(error) if error.kind() == ErrorKind::Unavailable => {
                Error::usage(format!("Metrics API not available; check metrics-server: {}", error.message()))
            }
            other => other,
        })?;
        self.ranked(objects, |object| [object.namespace().unwrap_or_default(), object.name()])
    }

    /// Orders by `--sort-by`, or without it by `name`.
    fn ranked(&self, all: Vec<Object>, name: fn(&Object) -> [&str; 2]) -> Result<Vec<(Object, Usage)>> {
        let measured = all.into_iter().map(|object| Usage::of(&object).map(|usage| (object, usage)));
        let mut all = measured.collect::<kubeloom::Result<Vec<_>>>()?;
        match self.sort_by.as_deref() {
            Some("cpu") => all.sort_by_key(|(_, usage)| Reverse(usage.cpu.millis())),
            Some("memory") => all.sort_by_key(|(_, usage)| Reverse(usage.memory.units())),
            _ => all.sort_by(|(one, _), (other, _)| name(one).cmp(&name(other))),
        }
        Ok(all)
    }

    /// The resources to show.
    fn resources(&self) -> impl Iterator<Item = Resource> {
        [Resource::Cpu, Resource::Memory].into_iter().chain(self.show_swap.then_some(Resource::Swap))
    }

    /// As in kubectl, the last column is padded too.
    fn print(&self, mut header: Vec<String>, mut rows: Vec<Vec<String>>) -> Result<()> {
        rows.iter_mut().chain([&mut header]).for_each(|cells| cells.push(String::new()));
        Columns::default().print((!self.no_headers).then_some(&header), &rows)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Resource {
    Cpu,
    Memory,
    Swap,
}

impl Resource {
    fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Memory => "memory",
            Self::Swap => "swap",
        }
    }

    fn heading(self) -> String {
        format!("{}({})", self.name().to_uppercase(), if self == Self::Cpu { "cores" } else { "bytes" })
    }

    fn amount(self, usage: &Usage) -> Quantity {
        match self {
            Self::Cpu => usage.cpu,
            Self::Memory => usage.memory,
            Self::Swap => usage.swap,
        }
    }

    fn cell(self, usage: &Usage) -> String {
        match self {
            Self::Cpu => format!("{}m", usage.cpu.millis()),
            _ => format!("{}Mi", self.amount(usage).units() / MEBIBYTE),
        }
    }
}
