//! The stand-in for kube-apiserver: an embedded cluster, set up by upstream's flags.

mod features;
mod flags;
mod known;
mod options;
mod storage;

use std::path::Path;

use kubeloom::cluster::{Builder, Cluster, KUBERNETES_VERSION};

use flags::Flags;
use storage::Storage;

use super::assets::Settings;
use super::stand_in::{End, Lifetime, clear_away};
use crate::commands::embedded::note_simulated_webhooks;
use crate::error::Result;
use crate::print;

pub async fn run(arguments: &[String], settings: Settings, lifetime: Lifetime) -> Result<()> {
    let flags = Flags::parse(arguments)?;
    if flags.switch("help")? == Some(true) {
        return print::out(known::help());
    }
    if flags.last("version").is_some_and(|value| value != "false") {
        return print::line(format_args!("Kubernetes {KUBERNETES_VERSION}"));
    }
    flags.check()?;
    features::check(&flags)?;
    let address = options::address(&flags)?;
    let builder = Cluster::builder().api_server(options::read(&flags)?);
    let builder = builder.controllers(settings.controllers.0).nodes(settings.nodes);

    let storage = Storage::of(&flags).await?;
    let kept = storage.as_ref().and_then(Storage::kept);
    let cluster = kept.into_iter().fold(builder, Builder::data_dir).start().await?;
    note_simulated_webhooks(&cluster);
    print::note(format_args!("kubeloom is serving as kube-apiserver on {}", cluster.listen_on(address).await?.url()));
    let end = tokio::select! {
        end = lifetime.end() => end,
        error = cluster.failure() => return Err(error.into()),
    };
    match (end, &storage) {
        (End::Stopped, Some(storage)) => storage.keep(cluster).await?,
        (End::Stopped, None) => {}
        (End::Abandoned, _) => flags.last("cert-dir").map(Path::new).into_iter().for_each(clear_away),
    }
    Ok(())
}
