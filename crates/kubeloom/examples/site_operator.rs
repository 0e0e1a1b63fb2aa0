//! An operator on `kube::runtime`, with a webhook. Each Site gets a Deployment, a Service and an entry in a directory
//! that all Sites share. `site_operator.yaml` has its CRD and registers the webhook.
//!
//! ```sh
//! cargo run -p kubeloom --example site_operator   # on an embedded cluster
//! ```

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::StreamExt;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use k8s_openapi::api::apps::v1::Deployment;
use kube::core::admission::{AdmissionRequest, AdmissionResponse, AdmissionReview};
use kube::runtime::controller::{Action, Controller};
use kube::{Api, CustomResource};
use kubeloom::readiness::Readiness;
use kubeloom::{Client, build};
use serde::{Deserialize, Serialize};

type Error = Box<dyn std::error::Error + Send + Sync>;

/// What to apply before the operator starts.
pub const MANIFESTS: &str = include_str!("site_operator.yaml");
const FINALIZER: &str = "example.com/directory";
/// Nothing tells it when somebody else changes the directory.
const RESYNC: Duration = Duration::from_secs(300);

#[derive(CustomResource, Clone, Debug, Serialize, Deserialize)]
#[kube(group = "example.com", version = "v1", kind = "Site", namespaced, schema = "disabled")]
pub(crate) struct SiteSpec {
    pub image: String,
    pub replicas: i32,
}

/// Runs the controller for ever.
pub async fn run(client: Client) {
    let kube = kube::Client::from(client.clone());
    Controller::new(Api::<Site>::default_namespaced(kube.clone()), Default::default())
        .owns(Api::<Deployment>::default_namespaced(kube), Default::default())
        .run(reconcile, |_, _, _| Action::requeue(Duration::from_secs(10)), Arc::new(client))
        .count()
        .await;
}

async fn reconcile(site: Arc<Site>, client: Arc<Client>) -> kubeloom::Result<Action> {
    let (this, SiteSpec { image, replicas }) = (client.object(&*site), &site.spec);
    let directory = client.config_maps().named("directory");
    if site.metadata.deletion_timestamp.is_some() {
        // The directory goes first when the whole namespace is deleted.
        if directory.exists().await? {
            directory.edit(|it| drop(it.data.get_or_insert_default().remove(this.name()))).await?;
        }
        this.record_event("Unlisted", "removed from the directory").await?;
        this.remove_finalizer(FINALIZER).await?;
        return Ok(Action::await_change());
    }
    this.add_finalizer(FINALIZER).await?;
    // Each Site is the field manager of its own key.
    let entry = build::config_map("directory").data(this.name(), format!("http://{}", this.name())).build();
    directory.apply(&entry).field_manager(this.name()).force_conflicts().await?;

    let service = build::service(this.name()).port(80, 8080).build_controlled_by(&*site)?;
    client.object(&service).apply(&service).force_conflicts().await?;
    let web = build::deployment(this.name()).replicas(*replicas).container("app", image, |c| c.port(8080));
    let web = web.build_controlled_by(&*site)?;
    let web = client.object(&web).untyped().apply(&web).force_conflicts().await?;

    match Readiness::of(&web) {
        Readiness::Ready => this.set_condition("Ready", true, "Available").await?,
        Readiness::Failed(why) => {
            this.record_warning("RolloutFailed", &why).await?;
            this.set_condition("Ready", false, "RolloutFailed").message(why).await?
        }
        progress => this.set_condition("Ready", false, "RollingOut").message(progress.to_string()).await?,
    };
    Ok(Action::requeue(RESYNC))
}

/// The webhook's handler, for an HTTPS server to call in production and a route in a test.
pub async fn admit(request: Request<Full<Bytes>>) -> Result<Response<String>, Error> {
    let review: AdmissionReview<Site> = serde_json::from_slice(&request.collect().await?.to_bytes())?;
    let request: AdmissionRequest<Site> = review.try_into()?;
    let mut response = AdmissionResponse::from(&request);
    if request.object.is_some_and(|site| !site.spec.image.contains(':') || site.spec.image.ends_with(":latest")) {
        response = response.deny("pin the image's tag");
    }
    let answer = serde_json::to_string(&response.into_review())?;
    Ok(Response::builder().header("content-type", "application/json").body(answer)?)
}

#[cfg(not(test))]
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    use kubeloom::cluster::{Cluster, Route};

    let webhook = Route::to_handler("operators", "sites", tower::service_fn(admit));
    let cluster = Cluster::builder().route(webhook).start().await?;
    let client = Client::embedded(&cluster);
    client.apply(kubeloom::Manifests::parse("site_operator.yaml", MANIFESTS)?).wait().await?;
    tokio::spawn(run(client.clone()));

    let sites = client.resources::<Site>();
    for image in ["shop:latest", "shop:2"] {
        match sites.create(&Site::new("shop", SiteSpec { image: image.into(), replicas: 2 })).await {
            Ok(_) => println!("{image}: admitted"),
            Err(refusal) => println!("{image}: {}", refusal.message()),
        }
    }
    cluster.quiesce().await?;
    println!("the Site is {}", Readiness::of(&*sites.named("shop").untyped().require().await?));
    Ok(())
}
