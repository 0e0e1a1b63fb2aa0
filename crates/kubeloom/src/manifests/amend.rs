//! Changes to all the manifests at once. Each keeps its file and line.

use std::collections::HashMap;

use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::builtin_resources;

use super::{Flaw, Manifest, ManifestError, Manifests};

impl Manifests {
    /// Sets a label on each object, in place of any value that it has. Selectors and pod templates stay as they are:
    /// a selector cannot be changed once it is stored, and a change to a template restarts its pods.
    #[must_use]
    pub fn with_label(mut self, key: &str, value: &str) -> Self {
        self.set_in_metadata("labels", key, value);
        self
    }

    /// Sets an annotation on each object, in place of any value that it has.
    #[must_use]
    pub fn with_annotation(mut self, key: &str, value: &str) -> Self {
        self.set_in_metadata("annotations", key, value);
        self
    }

    /// Puts each object whose kind has namespaces into this one. An object that names another is an error, since
    /// whatever refers to it there would not follow it.
    ///
    /// A kind's scope is known if it is built in, or if its CRD is among the manifests. An object of any other kind is
    /// left as written, and an apply puts it into the namespace if the server says that its kind has them.
    ///
    /// ```
    /// let account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}";
    /// let manifests = kubeloom::Manifests::parse("app.yaml", account)?.with_namespace("shop")?;
    /// assert!(manifests.iter().all(|manifest| manifest.namespace() == Some("shop")));
    /// # Ok::<(), kubeloom::manifests::ManifestError>(())
    /// ```
    pub fn with_namespace(mut self, namespace: &str) -> Result<Self, ManifestError> {
        let scopes = self.scopes();
        let are_namespaced: Vec<_> = self.iter().map(|it| scopes.get(&(it.group(), it.kind())).copied()).collect();
        for (manifest, is_namespaced) in self.0.iter_mut().zip(are_namespaced) {
            match (is_namespaced, manifest.namespace()) {
                (Some(false), _) => {}
                // It would read as none, and so mean the client's.
                _ if namespace.is_empty() => return Err(manifest.flawed("", Flaw::Empty("metadata.namespace"))),
                (_, Some(named)) if named != namespace => {
                    let flaw = Flaw::OtherNamespace { named: named.to_owned(), wanted: namespace.to_owned() };
                    return Err(manifest.flawed("metadata.namespace", flaw));
                }
                (Some(true), _) => manifest.metadata_mut().set("namespace", namespace),
                (None, _) => manifest.set_destination(namespace),
            }
        }
        Ok(self)
    }

    pub(crate) fn set_in_metadata(&mut self, map: &str, key: &str, value: &str) {
        self.0.iter_mut().for_each(|manifest| manifest.metadata_mut().field(map).set(key, value));
    }

    /// For each group and kind that is built in or defined here, whether it has namespaces.
    pub(crate) fn scopes(&self) -> HashMap<(&str, &str), bool> {
        let built_in = builtin_resources().iter().map(|it| ((it.group.as_str(), it.kind.as_str()), it.namespaced));
        self.iter().filter_map(Manifest::defined_kind).chain(built_in).collect()
    }
}

impl Manifest {
    /// For a CRD, the group and kind that it defines, and whether that has namespaces.
    pub(crate) fn defined_kind(&self) -> Option<((&str, &str), bool)> {
        let spec = &self.value()["spec"];
        ((self.group(), self.kind()) == ("apiextensions.k8s.io", "CustomResourceDefinition"))
            .then(|| ((spec["group"].text(), spec.at("names.kind").text()), spec["scope"] == "Namespaced"))
    }
}
