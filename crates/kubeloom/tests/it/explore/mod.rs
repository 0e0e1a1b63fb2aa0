//! Exploring closures.

mod bugs;
mod comparison;
mod supervision;

use kubeloom::cluster::Cluster;
use kubeloom::cluster::explore::{Exploration, Outcome};
use kubeloom::{Client, build};

async fn explore(program: impl AsyncFn(Client) -> Outcome + Send + Sync + 'static) -> Exploration {
    kubeloom::explore(&Cluster::start().await.unwrap(), program).await.unwrap()
}

/// A write that can be repeated.
async fn put(client: &Client, name: &str, value: impl ToString) -> Outcome {
    client.config_maps().named(name).apply(&build::config_map(name).data("value", value.to_string()).build()).await?;
    Ok(())
}

fn tokens(exploration: &Exploration) -> Vec<String> {
    exploration.findings().iter().map(|finding| finding.token().to_string()).collect()
}

#[track_caller]
fn assert_found(exploration: &Exploration, token: &str, words: &str) {
    let finding = exploration.findings().iter().find(|finding| finding.token().to_string() == token);
    assert!(finding.is_some_and(|it| it.to_string().contains(words)), "{token} with {words:?} in\n{exploration}");
}

#[track_caller]
fn assert_clean(exploration: &Exploration) {
    assert!(exploration.is_clean() && exploration.runs() > 3, "{exploration}");
}
