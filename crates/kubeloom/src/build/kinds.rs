//! The families of kinds that share steps. Each kind's module says where it keeps the parts that they write.

use k8s_openapi::api::batch::v1::JobSpec;
use k8s_openapi::api::core::v1::PodSpec;
use kube::core::ObjectMeta;

use super::fields::{Labels, insert};

/// Keeps the traits' hidden methods ours to change.
pub trait Sealed {}

/// A type that has a [`Builder`](super::Builder).
pub trait Buildable: Default + Sealed {
    #[doc(hidden)]
    fn own_metadata(&mut self) -> &mut ObjectMeta;

    /// Labels it, and the templates in it.
    #[doc(hidden)]
    fn label_all(&mut self, key: &str, value: &str) {
        insert(&mut self.own_metadata().labels, key, value.into());
    }

    /// Fills in what depends on all the steps, so that their order does not matter.
    #[doc(hidden)]
    fn finish(&mut self) {}
}

/// A kind that has a `spec`.
pub trait HasSpec: Buildable {
    /// The type of its `spec`.
    type Spec;

    #[doc(hidden)]
    fn own_spec(&mut self) -> &mut Self::Spec;
}

/// A pod, a pod's template, or a kind that has one.
pub trait Workload: HasSpec {
    #[doc(hidden)]
    fn pod_metadata(&mut self) -> &mut ObjectMeta;

    #[doc(hidden)]
    fn pod_spec(&mut self) -> &mut PodSpec;
}

/// A Job or a CronJob.
pub trait Batch: Workload {
    #[doc(hidden)]
    fn job_spec(&mut self) -> &mut JobSpec;
}

/// A Deployment, a StatefulSet, a ReplicaSet or a ReplicationController.
pub trait Replicated: Workload {
    #[doc(hidden)]
    fn replica_count(&mut self) -> &mut Option<i32>;

    #[doc(hidden)]
    fn min_ready_seconds(&mut self) -> &mut Option<i32>;

    #[doc(hidden)]
    fn match_labels(&mut self) -> &mut Option<Labels>;
}

/// Implements [`HasSpec`], and [`Workload`] if it is given the way from the spec to a pod's template.
macro_rules! parts {
    ($kind:ty, $spec:ty $(, |$own:ident| $template:expr)?) => {
        impl $crate::build::kinds::Sealed for $kind {}

        impl $crate::build::HasSpec for $kind {
            type Spec = $spec;

            fn own_spec(&mut self) -> &mut $spec {
                $crate::build::fields::Field::filled(&mut self.spec)
            }
        }

        $(impl $crate::build::Workload for $kind {
            fn pod_metadata(&mut self) -> &mut kube::core::ObjectMeta {
                let $own = $crate::build::HasSpec::own_spec(self);
                $template.metadata.get_or_insert_default()
            }

            fn pod_spec(&mut self) -> &mut k8s_openapi::api::core::v1::PodSpec {
                let $own = $crate::build::HasSpec::own_spec(self);
                $template.spec.get_or_insert_default()
            }
        })?
    };
}
pub(super) use parts;

/// Gives a workload and its pods a label.
pub(super) fn label_with_pods(workload: &mut impl Workload, key: &str, value: &str) {
    insert(&mut workload.own_metadata().labels, key, value.into());
    insert(&mut workload.pod_metadata().labels, key, value.into());
}
