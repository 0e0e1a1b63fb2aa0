//! Choosing the form of an answer from the `Accept` header.

use kubeloom_api::status::{Reason, Status};

use super::reply::JSON;

/// How objects are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Whole,
    Table,
    Metadata,
    MetadataList,
}

/// One entry of an `Accept` header.
pub struct Offer<'a>(&'a str);

impl<'a> Offer<'a> {
    /// The entries of `header`, the most wanted first.
    pub fn all(header: &'a str) -> Vec<Self> {
        let mut offers: Vec<_> = header.split(',').map(Self).collect();
        let quality = |offer: &Self| offer.parameter("q").parse().unwrap_or(1.0_f32);
        offers.sort_by(|a, b| quality(b).total_cmp(&quality(a)));
        offers
    }

    /// The type to answer it with, if we can. JSON is YAML too.
    pub fn content_type(&self) -> Option<&'static str> {
        match media_type(self.0) {
            "" | "*/*" | "application/*" | JSON => Some(JSON),
            "application/yaml" => Some("application/yaml"),
            _ => None,
        }
    }

    /// The group, version and kind into which it asks the answer to be converted.
    pub fn target(&self) -> [&'a str; 3] {
        ["g", "v", "as"].map(|name| self.parameter(name))
    }

    fn parameter(&self, name: &str) -> &'a str {
        let mut parameters = self.0.split(';').filter_map(|parameter| parameter.trim().split_once('='));
        parameters.find(|(key, _)| *key == name).map_or("", |(_, value)| value)
    }
}

/// A `Content-Type` or an offer, without its parameters.
pub fn media_type(header: &str) -> &str {
    header.split(';').next().unwrap_or_default().trim()
}

/// The outcome of negotiation.
#[derive(Clone, Copy)]
pub struct Format {
    pub form: Form,
    pub content_type: &'static str,
    /// The `apiVersion` of tables and partial objects.
    pub meta_version: &'static str,
}

impl Format {
    pub fn negotiate(header: &str) -> Result<Self, Status> {
        let understood = |offer: &Offer<'_>| {
            let form = match offer.target() {
                ["", "", ""] => Form::Whole,
                ["meta.k8s.io", "v1" | "v1beta1", "Table"] => Form::Table,
                ["meta.k8s.io", "v1" | "v1beta1", "PartialObjectMetadata"] => Form::Metadata,
                ["meta.k8s.io", "v1" | "v1beta1", "PartialObjectMetadataList"] => Form::MetadataList,
                _ => return None,
            };
            let meta_version = if offer.parameter("v") == "v1" { "meta.k8s.io/v1" } else { "meta.k8s.io/v1beta1" };
            Some(Self { form, content_type: offer.content_type()?, meta_version })
        };
        Offer::all(header).iter().find_map(understood).ok_or_else(|| {
            let why = "only the following media types are accepted: application/json, application/yaml";
            Status::new(Reason::NotAcceptable, why)
        })
    }
}
