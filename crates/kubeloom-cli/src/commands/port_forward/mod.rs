//! `kubeloom port-forward`

mod addresses;
mod route;

use std::future::pending;
use std::time::Duration;

use clap::Args;
use futures_util::stream::{self, FuturesUnordered};
use futures_util::{FutureExt, StreamExt};
use kubeloom::ErrorKind;
use tokio::net::{TcpListener, TcpStream};
use tokio::signal::unix::{SignalKind, signal};

use self::addresses::Addresses;
use self::route::Route;
use crate::error::{Error, Result};
use crate::session::Session;
use crate::{pods, print};

/// Accepting fails at once for as long as the process is out of files.
pub(super) const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Forward ports of this machine to a pod
///
/// It keeps to one pod, and ends with the first connection that fails there, unless --reconnect is given.
#[derive(Args)]
pub struct PortForward {
    /// A pod, or TYPE/NAME of a workload or a Service
    #[arg(value_name = "POD")]
    target: String,

    /// PORT, LOCAL:PORT, or :PORT for a free local port. PORT is a number or a name, of the Service if it is one
    #[arg(value_name = "PORTS", required = true)]
    ports: Vec<String>,

    /// The IP addresses to listen on. localhost is whichever of 127.0.0.1 and ::1 can be had
    #[arg(long, value_name = "ADDRESSES", value_delimiter = ',', default_value = "localhost")]
    address: Vec<String>,

    /// Keep listening whatever fails, and go on with the pod that takes the place of this one
    #[arg(long)]
    reconnect: bool,

    /// How long to wait for a workload's first pod; with --reconnect, also for each next one
    #[arg(long, value_name = "DURATION", value_parser = pods::patience, default_value = "1m")]
    pod_running_timeout: Duration,
}

/// One of the ports that were asked for.
#[derive(Clone, Copy)]
struct Mapping<'a> {
    local: u16,
    /// As it was given, since a name may have another number in the next pod.
    wanted: &'a str,
    remote: u16,
}

impl PortForward {
    pub async fn run(self, session: &Session) -> Result<()> {
        let addresses = Addresses::parse(&self.address)?;
        let route = Route::find(session, &self.target, self.pod_running_timeout, self.reconnect).await?;
        let first = route.destination().await?;
        let mappings = self.ports.iter().map(|text| {
            let (local, wanted) = split(text)?;
            let (number, remote) = first.port(wanted)?;
            Ok(Mapping { local: local.unwrap_or(number), wanted, remote })
        });
        let mappings = mappings.collect::<Result<Vec<_>>>()?;
        let mut interrupts = signal(SignalKind::interrupt()).map_err(Error::Signals)?;
        let forwarding = async {
            let probe = first.pod().port_forward(mappings.first().map_or(0, |it| it.remote));
            let monitor = probe.monitor().await?;
            let loss = if self.reconnect { pending().boxed() } else { monitor.boxed() };
            let listeners = listen(&addresses, mappings)?;
            tokio::select! {
                cause = loss => Err(lost(cause.into())),
                outcome = self.serve(&route, &listeners) => outcome,
            }
        };
        tokio::select! {
            _ = interrupts.recv() => Ok(()),
            outcome = forwarding => outcome,
        }
    }

    async fn serve(&self, route: &Route<'_>, listeners: &[(TcpListener, Mapping<'_>)]) -> Result<()> {
        let mut arrivals = stream::select_all(listeners.iter().map(|(listener, mapping)| {
            stream::poll_fn(move |context| listener.poll_accept(context).map(|accepted| Some((accepted, mapping))))
        }));
        let mut connections = FuturesUnordered::new();
        loop {
            tokio::select! {
                Some((accepted, mapping)) = arrivals.next() => match accepted {
                    Ok((socket, _)) => {
                        print::line(format_args!("Handling connection for {}", mapping.local))?;
                        connections.push(relay(route, socket, mapping.wanted));
                    }
                    Err(cause) => {
                        print::warning(format_args!("cannot accept a connection on port {}: {cause}", mapping.local));
                        tokio::time::sleep(ACCEPT_PAUSE).await;
                    }
                },
                Some(outcome) = connections.next() => match outcome {
                    Ok(()) => {}
                    // A client of ours may hang up as it likes.
                    Err(Error::Client(error)) if error.kind() == ErrorKind::Io => {}
                    Err(error) if self.reconnect => print::warning(error),
                    Err(error) => return Err(lost(error)),
                },
            }
        }
    }
}

async fn relay(route: &Route<'_>, socket: TcpStream, wanted: &str) -> Result<()> {
    let forward = route.destination().await.and_then(|it| Ok(it.pod().port_forward(it.port(wanted)?.1)));
    // A reset tells the client that this is no answer.
    let forward = forward.inspect_err(|_| drop(socket.set_zero_linger()))?;
    Ok(forward.relay(socket).await?)
}

/// As in kubectl, a port that cannot be had is left out, unless all are.
fn listen<'a>(addresses: &Addresses, mappings: Vec<Mapping<'a>>) -> Result<Vec<(TcpListener, Mapping<'a>)>> {
    let (mut listeners, mut has_any) = (Vec::new(), false);
    for mapping in mappings {
        let (bound, is_whole) = addresses.bind(mapping.local);
        has_any |= is_whole;
        for (listener, address) in bound {
            print::line(format_args!("Forwarding from {address} -> {}", mapping.remote))?;
            listeners.push((listener, Mapping { local: address.port(), ..mapping }));
        }
    }
    match has_any {
        true => Ok(listeners),
        false => Err(Error::usage("unable to listen on any of the requested ports; :PORT chooses a free one")),
    }
}

/// Scripts search for kubectl's words.
fn lost(cause: Error) -> Error {
    print::note(cause);
    print::hint("--reconnect goes on after this");
    Error::usage("lost connection to pod")
}

/// The local port, unless it is the same, and the one to reach.
fn split(text: &str) -> Result<(Option<u16>, &str)> {
    match text.split(':').collect::<Vec<_>>()[..] {
        ["", wanted] => Ok((Some(0), wanted)),
        [local, wanted] if local != wanted => match local.parse() {
            Ok(local) => Ok((Some(local), wanted)),
            Err(_) => Err(Error::usage(format!("the local port in {text:?} must be a number up to 65535"))),
        },
        // kubectl ignores the rest of three parts or more.
        _ => Ok((None, text.split_once(':').map_or(text, |(first, _)| first))),
    }
}
