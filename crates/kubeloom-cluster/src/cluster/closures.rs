//! The builder's webhooks over typed objects.

use kube_core::Resource;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Builder;
use crate::webhooks::Review;

/// Webhooks as closures. They are called in process, after the webhooks that objects register, and are not objects
/// themselves. For selectors, deletes or awaiting, register a webhook as usual and [route](Self::route) its Service.
impl Builder {
    /// Has `check` judge each create and update of a `K`, through whatever version. Its error is the message of a 403.
    pub fn validate<K>(mut self, check: impl Fn(&Review<K>) -> Result<(), String> + Send + Sync + 'static) -> Self
    where
        K: Resource<DynamicType = ()> + DeserializeOwned,
    {
        self.webhooks.validate(check);
        self
    }

    /// Has `change` alter or refuse the object of each create and update of a `K`. Fields that `K` does not know are kept.
    pub fn mutate<K>(mut self, change: impl Fn(&mut Review<K>) -> Result<(), String> + Send + Sync + 'static) -> Self
    where
        K: Resource<DynamicType = ()> + DeserializeOwned + Serialize,
    {
        self.webhooks.mutate(change);
        self
    }

    /// Has `convert` turn one version of a custom resource into another, in the place of whatever the CRD's
    /// `spec.conversion` says. Give one for each direction: between each two versions, or between each and one hub.
    pub fn convert<A, B>(mut self, convert: impl Fn(A) -> B + Send + Sync + 'static) -> Self
    where
        A: Resource<DynamicType = ()> + DeserializeOwned,
        B: Resource<DynamicType = ()> + Serialize,
    {
        self.webhooks.convert(convert);
        self
    }
}
