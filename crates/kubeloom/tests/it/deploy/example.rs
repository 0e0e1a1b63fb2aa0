//! The deploy tool of the examples.

#[path = "../../../examples/deploy_tool.rs"]
mod deploy_tool;

use deploy_tool::{deploy, shop};
use kubeloom::Client;
use kubeloom::cluster::{Cluster, Outcome, PodRule};

#[tokio::test(start_paused = true)]
async fn a_release_that_fails_is_rolled_back_and_the_next_one_prunes() {
    let cluster = Cluster::start().await.unwrap();
    cluster.add_pod_rule(PodRule::new(Outcome::new().pull_error()).image("shop:2")).await;
    let client = Client::builder().namespace("shop").embedded(&cluster);
    let release = async |version| {
        let mut log = Vec::new();
        let outcome = deploy(&client, "shop", shop(version).unwrap(), &mut log).await;
        (String::from_utf8(log).unwrap(), outcome)
    };
    let running = async || {
        cluster.settle().await;
        let (pods, secrets) = (client.pods().untyped().list().await, client.secrets().untyped().list().await);
        let images =
            pods.unwrap().into_iter().map(|pod| pod["spec"]["containers"][0]["image"].as_str().unwrap().into());
        Vec::<String>::from_iter(images.chain(secrets.unwrap().iter().map(|secret| secret.name().into())))
    };

    let (log, outcome) = release(1).await;
    outcome.unwrap();
    assert!(log.contains("+  password: '***'") && !log.contains("swordfish"), "{log}");

    let (log, outcome) = release(2).await;
    let error = outcome.unwrap_err().to_string();
    assert!(log.contains("+        image: shop:2"), "{log}");
    assert!(error.contains("ProgressDeadlineExceeded") && error.contains("shop:2"), "{error}");
    assert!(error.ends_with("deployment.apps/web was restored\nrolled back: secret/keys-2 was deleted"), "{error}");
    assert_eq!(running().await, ["shop:1", "shop:1", "keys-1"]);

    let (log, outcome) = release(3).await;
    outcome.unwrap();
    assert!(log.ends_with("deployment.apps/web is ready\nsecret/keys-1 was pruned\n"), "{log}");
    assert_eq!(running().await, ["shop:3", "shop:3", "keys-3"]);
}
