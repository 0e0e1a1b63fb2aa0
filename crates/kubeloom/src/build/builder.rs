//! The steps that every kind has.

use kube::core::NamespaceResourceScope;

use super::fields::insert;
use super::{Buildable, HasSpec};
use crate::debug::debug_by;
use crate::{Kind, Result, operator};

/// A `K` in the making. Its `Debug` shows nothing of it, since it may hold a password.
#[derive(Clone)]
#[must_use = "`build` gives the object"]
pub struct Builder<K>(K);

debug_by!(Builder<K> {});

impl<K: Buildable> Builder<K> {
    pub(super) fn unnamed() -> Self {
        Self(K::default())
    }

    /// Labels it, and the Jobs and pods that it makes. The label does not join a [selector](Self::selector), so it may
    /// change later, unless it is `app`, which is the default selector.
    pub fn label(self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.with(|it| it.label_all(&key.into(), &value.into()))
    }

    /// Adds each as a [label](Self::label).
    pub fn labels(self, labels: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        labels.into_iter().fold(self, |builder, (key, value)| builder.label(key, value))
    }

    /// Annotates it, and not its [pods](Self::pod_annotation).
    pub fn annotation(self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.with(|it| insert(&mut it.own_metadata().annotations, key, value.into()))
    }

    /// Changes any field.
    pub fn with(mut self, change: impl FnOnce(&mut K)) -> Self {
        change(&mut self.0);
        self
    }

    /// The object.
    pub fn build(self) -> K {
        self.with(K::finish).0
    }
}

impl<K: HasSpec> Builder<K> {
    /// Changes any field of its `spec`.
    pub fn with_spec(self, change: impl FnOnce(&mut K::Spec)) -> Self {
        self.with(|it| change(it.own_spec()))
    }
}

impl<K: Buildable + kube::Resource<DynamicType = (), Scope = NamespaceResourceScope>> Builder<K> {
    pub(super) fn named(name: impl Into<String>) -> Self {
        Self::unnamed().with(|it| it.meta_mut().name = Some(name.into()))
    }

    /// Names its namespace. Without one it goes into that of the handle which creates it.
    pub fn namespace(self, namespace: impl Into<String>) -> Self {
        self.with(|it| it.meta_mut().namespace = Some(namespace.into()))
    }

    /// Makes its name a prefix, which the server ends at random: `nightly` becomes `nightly-x7k2p`.
    pub fn generate_name(self) -> Self {
        self.with(|it| {
            if let Some(name) = it.meta_mut().name.take() {
                it.meta_mut().generate_name = Some(if name.ends_with('-') { name } else { name + "-" });
            }
        })
    }

    /// The object, with `owner` as its [controller](operator::set_controller). This ends the chain so that no later
    /// step can move it out of its owner's namespace.
    pub fn build_controlled_by(self, owner: &impl Kind) -> Result<K> {
        let mut object = self.build();
        operator::set_controller(&mut object, owner).map(|()| object)
    }

    /// The object, with `owner` as one of its [owners](operator::set_owner).
    pub fn build_owned_by(self, owner: &impl Kind) -> Result<K> {
        let mut object = self.build();
        operator::set_owner(&mut object, owner).map(|()| object)
    }
}
