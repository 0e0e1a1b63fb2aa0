//! A new Ingress that names no class gets the default one.

use async_trait::async_trait;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use kubeloom_kinds::INGRESS_CLASS_ANNOTATION;
use kubeloom_kinds::resources::{INGRESS_CLASSES, INGRESSES};

use super::{Attributes, Plugin, newest};

const IS_DEFAULT: &str = "ingressclass.kubernetes.io/is-default-class";

pub struct DefaultIngressClass;

#[async_trait]
impl Plugin for DefaultIngressClass {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        attributes.creates(INGRESSES)
    }

    async fn mutate(&self, ingress: &mut Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        let annotated = &ingress["metadata"]["annotations"][INGRESS_CLASS_ANNOTATION];
        if !ingress["spec"]["ingressClassName"].is_null() || !annotated.is_null() {
            return Ok(());
        }
        let classes = attributes.store.list(INGRESS_CLASSES, "");
        if let Some(class) =
            newest(classes.iter().filter(|class| class.at("metadata.annotations")[IS_DEFAULT] == "true"))
        {
            ingress.field("spec").set("ingressClassName", class.name());
        }
        Ok(())
    }
}
