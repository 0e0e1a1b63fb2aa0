//! Owner references. The server takes many that the garbage collector then punishes, so they are checked here.

use std::any::TypeId;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::core::{NamespaceResourceScope, ObjectMeta};
use kubeloom_api::json::ValueExt;
use serde_json::json;

use super::Observed;
use crate::error::typed;
use crate::{Error, ErrorKind, Kind, Named, Object, Result};

/// Makes `owner` an owner of an object that has yet to be sent, so that it is deleted once all its owners are. An
/// object that names no namespace gets its owner's.
///
/// It is [`Invalid`](ErrorKind::Invalid) if the owner has no uid, or has a namespace that the object is not in.
pub fn set_owner<K>(object: &mut K, owner: &impl Kind) -> Result<()>
where
    K: kube::Resource<Scope: 'static>,
{
    Owner::plain(owner)?.take(object)
}

/// Like [`set_owner`], and marks `owner` as the one controller, whose foreground deletion waits for the object. It is
/// also [`Invalid`](ErrorKind::Invalid) if the object has another controller.
pub fn set_controller<K>(object: &mut K, owner: &impl Kind) -> Result<()>
where
    K: kube::Resource<Scope: 'static>,
{
    Owner::controller(owner)?.take(object)
}

impl<K: Kind> Observed<K> {
    /// Gives the stored object an owner, by the rules of [`set_owner`].
    pub async fn set_owner(&self, owner: &impl Kind) -> Result<K> {
        self.give_to(Owner::plain(owner)?).await
    }

    /// Gives the stored object its controller, by the rules of [`set_controller`].
    pub async fn set_controller(&self, owner: &impl Kind) -> Result<K> {
        self.give_to(Owner::controller(owner)?).await
    }

    async fn give_to(&self, owner: Owner) -> Result<K> {
        let plan = |stored: &Object| {
            let metadata: ObjectMeta =
                serde_json::from_value(stored["metadata"].clone()).map_err(Error::undecodable)?;
            let references = owner.references_for(&metadata)?;
            let has_changed = metadata.owner_references.as_ref() != Some(&references);
            Ok(has_changed.then(|| json!({"metadata": {"ownerReferences": references}})))
        };
        self.update(None, plan).await.and_then(|stored| typed(&stored))
    }
}

impl<K: Kind> Named<K> {
    /// Gives it an owner, by the rules of [`set_owner`].
    pub async fn set_owner(&self, owner: &impl Kind) -> Result<K> {
        self.unobserved().set_owner(owner).await
    }

    /// Gives it its controller, by the rules of [`set_controller`].
    pub async fn set_controller(&self, owner: &impl Kind) -> Result<K> {
        self.unobserved().set_controller(owner).await
    }
}

struct Owner {
    reference: OwnerReference,
    namespace: Option<String>,
}

impl Owner {
    fn plain(owner: &impl Kind) -> Result<Self> {
        let owner = Object::from(serde_json::to_value(owner).map_err(Error::unencodable)?);
        let required = |field: &str| match owner.at(field).text() {
            "" => Err(Error::new(ErrorKind::Invalid, format!("the owner {:?} has no {field}", owner.name()))
                .with_hint("give the owner as the server returned it")),
            text => Ok(text.to_owned()),
        };
        let reference = OwnerReference {
            api_version: required("apiVersion")?,
            kind: required("kind")?,
            name: required("metadata.name")?,
            uid: required("metadata.uid")?,
            ..Default::default()
        };
        Ok(Self { reference, namespace: owner.namespace().map(Into::into) })
    }

    fn controller(owner: &impl Kind) -> Result<Self> {
        let mut owner = Self::plain(owner)?;
        (owner.reference.controller, owner.reference.block_owner_deletion) = (Some(true), Some(true));
        Ok(owner)
    }

    /// Changes nothing if it fails.
    fn take<K: kube::Resource<Scope: 'static>>(&self, object: &mut K) -> Result<()> {
        let mut metadata = object.meta().clone();
        let is_namespaced = TypeId::of::<K::Scope>() == TypeId::of::<NamespaceResourceScope>();
        if is_namespaced && metadata.namespace.as_ref().is_none_or(String::is_empty) {
            metadata.namespace.clone_from(&self.namespace);
        }
        metadata.owner_references = Some(self.references_for(&metadata)?);
        *object.meta_mut() = metadata;
        Ok(())
    }

    /// The references of `dependent`, with this one among them.
    fn references_for(&self, dependent: &ObjectMeta) -> Result<Vec<OwnerReference>> {
        self.check(dependent)?;
        let mut references = dependent.owner_references.clone().unwrap_or_default();
        match references.iter_mut().find(|it| it.uid == self.reference.uid) {
            Some(known) if is_controller(&self.reference) => known.clone_from(&self.reference),
            // A controller is an owner already.
            Some(_) => {}
            None => references.push(self.reference.clone()),
        }
        Ok(references)
    }

    fn check(&self, dependent: &ObjectMeta) -> Result<()> {
        let OwnerReference { kind, name, uid, .. } = &self.reference;
        let refuse = |why: String, hint: &str| {
            let subject = dependent.name.as_deref().or(dependent.generate_name.as_deref()).unwrap_or_default();
            let message = format!("the {kind} {name:?} cannot own {subject:?}: {why}");
            Err(Error::new(ErrorKind::Invalid, message).with_hint(hint))
        };
        let rival = dependent.owner_references.iter().flatten().find(|it| is_controller(it) && it.uid != *uid);
        match (&self.namespace, &dependent.namespace, rival) {
            _ if dependent.uid.as_ref() == Some(uid) => refuse("they are one object".into(), "give another owner"),
            (Some(own), None, _) => refuse(
                format!("it is in the namespace {own:?}, and the other in none"),
                "the garbage collector would never delete it; delete it under a finalizer instead",
            ),
            (Some(own), Some(other), _) if own != other => refuse(
                format!("it is in the namespace {own:?}, and the other in {other:?}"),
                "the garbage collector would delete it at once; delete it under a finalizer instead",
            ),
            (_, _, Some(rival)) if is_controller(&self.reference) => refuse(
                format!("the {} {:?} with the uid {} controls it", rival.kind, rival.name, rival.uid),
                "an object has one controller; `set_owner` adds an owner that is none",
            ),
            _ => Ok(()),
        }
    }
}

fn is_controller(reference: &OwnerReference) -> bool {
    reference.controller == Some(true)
}
