//! Choosing the form of an answer from the `Accept` header.

use kubeloom_api::status::{Reason, Status};

use super::encoding::{Encoding, JSON, PROTOBUF};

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
    /// The entries of `header`, the most wanted first: by quality, and then a named type before a wildcard.
    pub fn all(header: &'a str) -> Vec<Self> {
        let mut offers: Vec<_> = header.split(',').map(Self).collect();
        let quality = |offer: &Self| offer.parameter("q").parse().unwrap_or(1.0_f32);
        let wildcards = |offer: &Self| media_type(offer.0).matches('*').count();
        offers.sort_by(|a, b| quality(b).total_cmp(&quality(a)).then_with(|| wildcards(a).cmp(&wildcards(b))));
        offers
    }

    /// The type to answer it with, if we can. JSON is YAML too.
    pub fn content_type(&self) -> Option<&'static str> {
        match media_type(self.0) {
            "" | "*/*" | "application/*" | JSON => Some(JSON),
            "application/yaml" => Some("application/yaml"),
            PROTOBUF => Some(PROTOBUF),
            _ => None,
        }
    }

    /// The encoding to answer it in, if we can.
    pub fn encoding(&self) -> Option<Encoding> {
        self.content_type().map(encoding_of)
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

/// The encoding for an object that cannot be converted into another, if `header` accepts one.
pub fn plain(header: &str) -> Option<Encoding> {
    Offer::all(header).iter().filter(|offer| offer.target() == ["", "", ""]).find_map(Offer::encoding)
}

/// As upstream, a failure is negotiated on its own: a Status has a protobuf form even if what was asked for has none.
pub fn for_failure(header: &str) -> Encoding {
    header.contains(PROTOBUF).then(|| plain(header)).flatten().unwrap_or(Encoding::Json)
}

/// As upstream, it names protobuf even where that is what was refused.
pub fn not_acceptable() -> Status {
    let why = format!("only the following media types are accepted: {JSON}, application/yaml, {PROTOBUF}");
    Status::new(Reason::NotAcceptable, why)
}

fn encoding_of(content_type: &str) -> Encoding {
    if content_type == PROTOBUF { Encoding::Protobuf } else { Encoding::Json }
}

/// The outcome of negotiation.
#[derive(Clone, Copy)]
pub struct Format {
    pub form: Form,
    pub encoding: Encoding,
    pub content_type: &'static str,
    /// The `apiVersion` of tables and partial objects.
    pub meta_version: &'static str,
}

impl Format {
    /// A table has no protobuf form, and a resource that `is_custom` has one for its metadata alone.
    pub fn negotiate(header: &str, is_custom: bool) -> Result<Self, Status> {
        let understood = |offer: &Offer<'_>| {
            let content_type = offer.content_type()?;
            let encoding = encoding_of(content_type);
            let form = match offer.target() {
                ["", "", ""] if encoding == Encoding::Json || !is_custom => Form::Whole,
                ["meta.k8s.io", "v1" | "v1beta1", "Table"] if encoding == Encoding::Json => Form::Table,
                ["meta.k8s.io", "v1" | "v1beta1", "PartialObjectMetadata"] => Form::Metadata,
                ["meta.k8s.io", "v1" | "v1beta1", "PartialObjectMetadataList"] => Form::MetadataList,
                _ => return None,
            };
            let meta_version = if offer.parameter("v") == "v1" { "meta.k8s.io/v1" } else { "meta.k8s.io/v1beta1" };
            Some(Self { form, encoding, content_type, meta_version })
        };
        Offer::all(header).iter().find_map(understood).ok_or_else(not_acceptable)
    }
}
