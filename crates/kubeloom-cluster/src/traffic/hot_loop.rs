//! Telling a client that will never rest from one that has much to do.

use std::collections::HashMap;

use super::{Log, LoggedRequest};

/// Real work is spread over objects. This many requests, and each this often on average, are taken for a loop.
const REQUESTS: usize = 3000;
const REPEATS: usize = 100;

/// Returns if the requests from now on go round in a loop, with the one to blame and how often it was made.
pub async fn hot_loop(log: &Log) -> (LoggedRequest, usize) {
    let (mut read, mut total, mut counts) = (log.counts().ended, 0, HashMap::new());
    loop {
        // Those that make an object with a generated name only look alike.
        for request in
            log.after(&mut read).await.into_iter().filter(|it| it.code() != Some(201) || !it.name().is_empty())
        {
            total += 1;
            counts.entry(request.likeness()).or_insert((request, 0)).1 += 1;
        }
        let repeated = counts.values().filter(|(_, count)| *count >= REPEATS);
        // It takes a write to wake a controller.
        let is_write = |request: &LoggedRequest| !matches!(request.verb(), "get" | "list" | "watch");
        if total >= REQUESTS.max(REPEATS * counts.len())
            && let Some(blamed) = repeated.max_by_key(|(request, count)| (is_write(request), *count))
        {
            return blamed.clone();
        }
    }
}
