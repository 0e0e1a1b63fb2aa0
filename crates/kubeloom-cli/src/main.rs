//! The `kubeloom` command. It parses arguments and prints; the libraries do the work.

mod arguments;
mod child;
mod commands;
mod completion;
mod console;
mod dry_run;
mod duration;
mod error;
mod flags;
mod globals;
mod html;
mod kubeconfig;
mod kustomize;
mod output;
mod path;
mod pattern;
mod plugins;
mod pods;
mod print;
mod progress;
mod raw;
mod redact;
mod report;
mod session;
mod signals;
mod switch;

use std::process::ExitCode;

use tokio::runtime::Builder;

use arguments::Invocation;
use commands::StandIn;
use error::{Error, Result};
use globals::Globals;
use session::Session;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    let outcome = if let Some(stand_in) = StandIn::named_by(&words) {
        block_on(Builder::new_multi_thread(), stand_in.run()).map(|()| ExitCode::SUCCESS)
    } else if let Some(request) = completion::Request::made_by(&words) {
        block_on(Builder::new_multi_thread(), request.answer()).map(|()| ExitCode::SUCCESS)
    } else {
        arguments::parse(words).map_or_else(Ok, run)
    };
    outcome.unwrap_or_else(report::report)
}

fn run(Invocation { command, globals }: Invocation) -> Result<ExitCode> {
    globals.iter().for_each(Globals::start_logging);
    let mut builder = if command.is_brief() { Builder::new_current_thread() } else { Builder::new_multi_thread() };
    // Any other client needs one worker, to tend its connections while this thread waits for an editor, a reply or a pager.
    if globals.is_some() {
        builder.worker_threads(1);
    }
    block_on(builder, async { command.run(&Session::new(globals.unwrap_or_default()), arguments::grammar).await })
}

fn block_on<T>(mut builder: Builder, work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = builder.enable_all().build().map_err(Error::Runtime)?;
    let outcome = runtime.block_on(work);
    // A request that a server is still computing has no one left to answer to.
    runtime.shutdown_background();
    outcome
}
