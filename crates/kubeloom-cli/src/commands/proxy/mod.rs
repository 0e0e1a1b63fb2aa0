//! `kubeloom proxy`

mod answer;
mod files;
mod filter;
mod listener;
mod router;
mod upstream;

use std::time::Duration;

use clap::Args;
use kubeloom::ClientBuilder;

use self::files::Files;
use self::filter::Filters;
use self::listener::Listener;
use self::router::{Mount, Router};
use self::upstream::Upstream;
use crate::error::{Error, Result};
use crate::session::Session;
use crate::{duration, print};

const DEFAULT_PORT: u16 = 8001;
/// What kubectl exits with if a filter is no regular expression.
const BAD_FILTER: u8 = 255;
/// A server that is slow to answer six probes would otherwise pass for dead.
const MIN_KEEPALIVE: Duration = Duration::from_secs(1);

/// Serve the cluster's API on this machine, over plain HTTP and with your credentials
///
/// Whoever can connect acts as you, within the filters.
#[derive(Args)]
pub struct Proxy {
    /// The port; 0 chooses a free one
    #[arg(short, long, default_value_t = DEFAULT_PORT)]
    port: u16,

    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1")]
    address: String,

    /// Listen on this socket instead, which only you may use
    #[arg(short, long, value_name = "PATH", default_value = "", hide_default_value = true)]
    unix_socket: String,

    /// Where the API is served. It is taken off each path, unless it begins with /api
    #[arg(long, value_name = "PREFIX", default_value = "/")]
    api_prefix: String,

    /// Put the path that the server's URL has before each request's
    #[arg(long)]
    append_server_path: bool,

    /// Serve the files of this folder too, unfiltered
    #[arg(short, long, value_name = "FOLDER", default_value = "", hide_default_value = true)]
    www: String,

    /// Where those files are served
    #[arg(short = 'P', long, value_name = "PREFIX", default_value = "/static/")]
    www_prefix: String,

    #[command(flatten)]
    filters: Filters,

    /// How often to probe a quiet connection to the server [default: 5s]
    #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
    keepalive: Option<Duration>,

    /// kubectl ignores these
    #[arg(hide = true)]
    words: Vec<String>,
}

impl Proxy {
    pub async fn run(self, session: &Session) -> Result<()> {
        let keepalive = self.keepalive.filter(|it| !it.is_zero()).map(|it| it.max(MIN_KEEPALIVE));
        let builder = keepalive.into_iter().fold(session.globals.builder(), ClientBuilder::keep_alive);
        let client = session.connect(builder).await?;
        let Some(filter) = session.attempt(self.filters.compile()) else {
            session.exit_with(BAD_FILTER);
            return Ok(());
        };
        let (api, www) = (Mount::at(&self.api_prefix), Mount::at(&self.www_prefix));
        let (has_socket, has_files) = (!self.unix_socket.is_empty(), !self.www.is_empty());
        Error::first_fault([
            (has_socket && self.port != DEFAULT_PORT, "give --unix-socket or --port, not both"),
            (!has_socket && self.address.is_empty(), "--address is empty; for every interface, give 0.0.0.0"),
            (has_files && api == www, "--www-prefix and --api-prefix must differ; try --api-prefix=/api/"),
        ])?;
        let has_path = client.server().and_then(|url| url.parse().ok()).is_some_and(|url: http::Uri| url.path() != "/");
        let doubts = [
            (!self.words.is_empty(), "arguments are ignored; a port is given with --port"),
            (filter.is_none() && !has_socket, "with no filter, any web page that you open may act as you"),
            (
                has_path && !self.append_server_path,
                "the path in the server's URL is left out; see --append-server-path",
            ),
            (has_files && !std::path::Path::new(&self.www).is_dir(), "--www names no folder"),
            (!api.is_reachable() || has_files && !www.is_reachable(), "a prefix must begin with / to match anything"),
        ];
        doubts.into_iter().filter(|(holds, _)| *holds).for_each(|(_, doubt)| print::warning(doubt));

        let listener = match has_socket {
            true => Listener::unix(&self.unix_socket)?,
            false => Listener::tcp(&self.address, self.port).await?,
        };
        print::line(format_args!("Starting to serve on {listener}"))?;
        let upstream = Upstream { client, keeps_server_path: self.append_server_path };
        let files = has_files.then(|| (www, Files(self.www.into())));
        match listener.serve(Router { api, filter, upstream, files }).await {}
    }
}
