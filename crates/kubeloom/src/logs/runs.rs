//! A container's runs, one after another.

use std::ops::Range;

use super::container::Container;
use super::reader::Reader;
use crate::Result;

pub(super) async fn read(mut container: Container) -> Result<()> {
    let (options, runs) = (container.shared.options.clone(), container.status.runs.clone());
    if options.previous {
        let Some(run) = runs.into_iter().find(|run| run.is_previous) else { return Ok(()) };
        return Reader::new(&mut container, run, options.tail).read().await;
    }
    // A tail is of the latest run, and what was gone before the stream began was not lost by it.
    let mut tail = options.tail.filter(|_| container.is_first && !runs.is_empty());
    let mut last = runs.iter().nth_back(1).filter(|_| tail.is_some()).cloned();
    let first = container.status.run_after(last.as_ref()).filter(|_| container.is_first);
    let mut due = first.map_or(0, |run| run.restart);

    while !container.is_gone() {
        if let Some(run) = container.status.run_after(last.as_ref()).cloned() {
            report_missed(&container, due..run.restart).await;
            Reader::new(&mut container, run.clone(), tail.take()).read().await?;
            (due, last) = (run.restart.saturating_add(1), Some(run));
        } else if container.status.is_final || !container.await_change().await? {
            return Ok(());
        }
    }
    report_missed(&container, due..container.runs_seen()).await;
    Ok(())
}

async fn report_missed(container: &Container, mut restarts: Range<u32>) {
    let loss = match (restarts.next(), restarts.next_back()) {
        (Some(first), Some(last)) => format!("runs #{first} to #{last} were gone before they could be read"),
        (Some(only), None) => format!("run #{only} was gone before it could be read"),
        (None, _) => return,
    };
    container.report_loss(loss).await;
}
