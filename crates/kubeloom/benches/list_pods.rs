//! Lists all pods once, and prints the time and the process's peak memory. `cargo xtask bench client` drives it.

use std::error::Error;
use std::time::Instant;

use futures_util::TryStreamExt;
use kubeloom::k8s_openapi::api::core::v1::Pod;
use kubeloom::kube::api::{Api, ListParams};
use kubeloom::kube::config::{Config, Kubeconfig};
use kubeloom::{Client, kube};
use serde_json::json;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [way, kubeconfig] = &arguments[..] else {
        eprintln!("this benchmark needs a cluster: run `cargo xtask bench client`");
        return Ok(());
    };
    let list = Client::builder().kubeconfig(kubeconfig).connect().await?.pods().everywhere().list();
    let config = Config::from_custom_kubeconfig(Kubeconfig::read_from(kubeconfig)?, &Default::default()).await?;
    let client = kube::Client::try_from(config)?;
    let began = Instant::now();
    // The pods outlive the timing, since freeing them is no part of listing them.
    let (pods, streamed) = match way.as_str() {
        "paged" => (list.await?, 0),
        "whole" => (list.page_size(0).await?, 0),
        "stream" => (Vec::new(), list.stream().try_fold(0, async |count, _| Ok(count + 1)).await?),
        "kube-paged" => (with_kube(client, ListParams::default().limit(500)).await?, 0),
        "kube-whole" => (with_kube(client, ListParams::default()).await?, 0),
        _ => return Err(format!("there is no way to list called {way:?}").into()),
    };
    let milliseconds = began.elapsed().as_secs_f64() * 1e3;
    let pods = pods.len() + streamed;
    println!("{}", json!({"pods": pods, "milliseconds": milliseconds, "peak_megabytes": peak_megabytes()?}));
    Ok(())
}

async fn with_kube(client: kube::Client, mut params: ListParams) -> Result<Vec<Pod>> {
    let (api, mut pods) = (Api::<Pod>::all(client), Vec::new());
    loop {
        let page = api.list(&params).await?;
        pods.extend(page.items);
        params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
        if params.continue_token.is_none() {
            return Ok(pods);
        }
    }
}

/// The most memory that was ever resident, as Linux counts it.
fn peak_megabytes() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).ok_or("the kernel gives no VmHWM")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0 / 1e6)
}
