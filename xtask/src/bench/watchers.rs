//! Writes steadily to a new `kubeloom serve` while many connections watch, and checks what each one is sent.

use std::io::BufRead;
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use kubeloom_api::json::ValueExt;
use serde_json::json;

use super::{Bench, Table};
use crate::api::Api;
use crate::server::Server;

const WATCHERS: usize = 1000;
const WRITES: u32 = 2000;
const WRITE_INTERVAL: Duration = Duration::from_millis(5);
const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";

pub(super) fn run(bench: &Bench) -> Result<Table> {
    let server = Server::run(&bench.program()?)?;
    let api = Api::connect(&server.kubeconfig())?;
    let watch = format!(
        "{CONFIG_MAPS}?watch=1&resourceVersion={}",
        api.get(CONFIG_MAPS)?["metadata"]["resourceVersion"].text()
    );
    let streams = (0..WATCHERS).map(|_| api.stream(&watch)).collect::<Result<Vec<_>>>()?;
    let readers: Vec<_> = streams.into_iter().map(|stream| thread::spawn(|| read_in_order(stream))).collect();

    let began = Instant::now();
    for index in 0..WRITES {
        sleep((WRITE_INTERVAL * index).saturating_sub(began.elapsed()));
        api.create(CONFIG_MAPS, &json!({"metadata": {"name": format!("map-{index}")}, "data": {"key": "value"}}))?;
    }
    let writing = began.elapsed();
    readers.into_iter().try_for_each(|reader| reader.join().map_err(|_| anyhow!("a watcher panicked"))?)?;
    let row = vec![
        WATCHERS.to_string(),
        format!("{WRITES} at {:.0}/s", f64::from(WRITES) / writing.as_secs_f64()),
        "all, once, in order".into(),
        format!("{:.0?}", began.elapsed() - writing),
    ];
    Ok(Table {
        headings: &["Watchers", "Writes", "Events that each got", "Last one after the last write"],
        rows: vec![row],
    })
}

fn read_in_order(stream: impl BufRead) -> Result<()> {
    let mut lines = stream.lines();
    for index in 0..WRITES {
        // Parsing two million events would measure the watchers, not the server.
        let event = lines.next().transpose()?.unwrap_or_default();
        ensure!(event.contains(&format!(r#""name":"map-{index}""#)), "in place of map-{index} came {event:?}");
    }
    Ok(())
}
