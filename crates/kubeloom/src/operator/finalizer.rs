//! Finalizers, which keep an object that is being deleted until its operator has cleaned up.

use kubeloom_api::json::ValueExt;
use serde_json::json;

use super::Observed;
use crate::error::typed;
use crate::handles::present;
use crate::{Kind, Named, Object, Result};

impl<K: Kind> Observed<K> {
    /// Adds a finalizer such as `example.com/dns`, unless it has it. The server refuses a new one on an object that is
    /// being deleted.
    pub async fn add_finalizer(&self, finalizer: &str) -> Result<K> {
        let plan = |stored: &Object| {
            let mut finalizers = stored.at("metadata.finalizers").clone();
            let is_new = finalizers.items().iter().all(|it| it != finalizer);
            finalizers.push(finalizer);
            Ok(is_new.then(|| json!({"metadata": {"finalizers": finalizers}})))
        };
        self.update(None, plan).await.and_then(|stored| typed(&stored))
    }

    /// Removes a finalizer, if it has it. If the object is gone, so is the finalizer.
    pub async fn remove_finalizer(&self, finalizer: &str) -> Result<()> {
        let plan = |stored: &Object| {
            let all = stored.at("metadata.finalizers").items();
            let others: Vec<_> = all.iter().filter(|it| *it != finalizer).collect();
            Ok((others.len() < all.len()).then(|| json!({"metadata": {"finalizers": others}})))
        };
        present(self.update(None, plan).await).map(drop)
    }
}

impl<K: Kind> Named<K> {
    /// Adds a finalizer, as [`Observed::add_finalizer`] does.
    pub async fn add_finalizer(&self, finalizer: &str) -> Result<K> {
        self.unobserved().add_finalizer(finalizer).await
    }

    /// Removes a finalizer, as [`Observed::remove_finalizer`] does.
    pub async fn remove_finalizer(&self, finalizer: &str) -> Result<()> {
        self.unobserved().remove_finalizer(finalizer).await
    }
}
