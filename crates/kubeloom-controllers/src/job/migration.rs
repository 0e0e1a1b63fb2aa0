//! Taking over the Jobs of a data folder whose counts were made without `uncountedTerminatedPods`.

use kubeloom_api::status::Status;
use kubeloom_apiserver::Client;
use kubeloom_kinds::resources::{JOBS, PODS};

use super::{JobView, TRACKING};
use crate::metadata::{controlled_by, lift_finalizer};
use crate::views::PodView;

/// There a count was written before its pods were let go of, so a finished pod that is older than its Job has been
/// counted. This lets those go, lest they count again. It has to run before the controllers, and may run twice.
pub async fn release_counted_pods(client: &Client) -> Result<(), Status> {
    for job in client.list(JOBS, "") {
        // What cannot be read is the controller's to report.
        let Ok(view) = job.view::<JobView>() else { continue };
        for pod in controlled_by(client, &job, PODS) {
            let is_given_up = pod.deleting.is_some() && !view.spec.awaits_terminating_pods();
            let is_finished = is_given_up || pod.view::<PodView>().is_ok_and(|pod| pod.has_ended());
            if is_finished && pod.revision < job.revision && pod.has_finalizer(TRACKING) {
                lift_finalizer(client, &pod, TRACKING).await?;
            }
        }
    }
    Ok(())
}
