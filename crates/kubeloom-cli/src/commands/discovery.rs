//! `kubeloom api-resources` and `kubeloom api-versions`

use std::collections::BTreeSet;

use clap::{Args, ValueEnum};
use kubeloom::ResourceInfo;
use kubeloom_api::yaml;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::output::{json, plural_of};
use crate::print::{self, Columns};
use crate::session::Session;
use crate::switch::Switch;

const HEADER: [&str; 7] = ["NAME", "SHORTNAMES", "APIVERSION", "NAMESPACED", "KIND", "VERBS", "CATEGORIES"];
const NARROW_COLUMNS: usize = 5;

/// List the resources that the server has
#[derive(Args)]
pub struct ApiResources {
    /// Only those in this group; the core group's name is empty
    #[arg(long, value_name = "GROUP")]
    api_group: Option<String>,

    /// Only those that have namespaces, or with false those that have none
    #[arg(long, optional_bool())]
    namespaced: Option<bool>,

    /// Only those with all these verbs
    #[arg(long, value_delimiter = ',')]
    verbs: Vec<String>,

    /// Only those in all these categories
    #[arg(long, value_delimiter = ',')]
    categories: Vec<String>,

    /// The column to sort by [default: the group]
    #[arg(long, value_name = "COLUMN")]
    sort_by: Option<Order>,

    /// Leave out the header
    #[arg(long)]
    no_headers: bool,

    /// Use the list that is cached, if there is one
    #[arg(long)]
    cached: bool,

    /// Changes nothing, since a list of resources has no managedFields
    #[arg(long = "show-managed-fields")]
    _show_managed_fields: bool,

    /// Another form than the table
    #[arg(short, long, value_name = "FORMAT", value_parser = ["wide", "name", "json", "yaml"])]
    output: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Order {
    Name,
    Kind,
}

/// What JSON and YAML show, in kubectl's order of fields.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a> {
    kind: &'a str,
    api_version: &'a str,
    group_version: &'a str,
    resources: Option<Vec<Entry<'a>>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    name: &'a str,
    singular_name: &'a str,
    namespaced: bool,
    #[serde(skip_serializing_if = "str::is_empty")]
    group: &'a str,
    version: &'a str,
    kind: &'a str,
    verbs: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    short_names: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    categories: &'a [String],
}

impl ApiResources {
    pub async fn run(self, session: &Session) -> Result<()> {
        let client = session.client().await?;
        let discovery = if self.cached { client.discover_cached().await } else { client.discover().await }?;
        let mut resources = discovery.preferred();
        resources.retain(|resource| self.wants(resource));
        resources.sort_by_key(|&resource| match self.sort_by {
            None => (&resource.group, &resource.plural),
            Some(Order::Name) => (&resource.plural, &resource.plural),
            Some(Order::Kind) => (&resource.kind, &resource.plural),
        });
        match self.output.as_deref() {
            None => self.table(&resources, NARROW_COLUMNS)?,
            Some("wide") => self.table(&resources, HEADER.len())?,
            Some("name") => {
                resources.iter().try_for_each(|it| print::line(plural_of(it)))?;
            }
            Some("json") => print::out(json::pretty(&Document::of(&resources))?)?,
            Some(_) => print::out(yaml::write(&serde_json::to_value(Document::of(&resources))?))?,
        }
        let silent: Vec<_> = discovery.unavailable().map(|version| format!("{version} does not answer")).collect();
        if silent.is_empty() { Ok(()) } else { Err(Error::Several(silent)) }
    }

    fn wants(&self, resource: &ResourceInfo) -> bool {
        !resource.verbs.is_empty()
            && self.api_group.as_ref().is_none_or(|group| *group == resource.group)
            && self.namespaced.is_none_or(|namespaced| namespaced == resource.namespaced)
            && self.verbs.iter().all(|verb| resource.verbs.contains(verb))
            && self.categories.iter().all(|category| resource.categories.contains(category))
    }

    fn table(&self, resources: &[&ResourceInfo], columns: usize) -> Result<()> {
        let row = |it: &&ResourceInfo| {
            let [short_names, verbs, categories] = [&it.short_names, &it.verbs, &it.categories].map(|it| it.join(","));
            let (name, kind) = (it.plural.clone(), it.kind.clone());
            [name, short_names, it.api_version(), it.namespaced.to_string(), kind, verbs, categories][..columns]
                .to_vec()
        };
        let (header, rows) = (HEADER.map(str::to_owned), resources.iter().map(row).collect::<Vec<_>>());
        Columns::default().print((!self.no_headers).then_some(&header[..columns]), &rows)
    }
}

impl<'a> Document<'a> {
    fn of(resources: &[&'a ResourceInfo]) -> Self {
        let entry = |&it: &&'a ResourceInfo| Entry {
            name: &it.plural,
            singular_name: &it.singular,
            namespaced: it.namespaced,
            group: &it.group,
            version: &it.version,
            kind: &it.kind,
            verbs: &it.verbs,
            short_names: &it.short_names,
            categories: &it.categories,
        };
        let resources = (!resources.is_empty()).then(|| resources.iter().map(entry).collect());
        Self { kind: "APIResourceList", api_version: "v1", group_version: "", resources }
    }
}

pub async fn api_versions(session: &Session) -> Result<()> {
    let discovery = session.client().await?.discover().await?;
    let versions = discovery.resources().map(ResourceInfo::api_version).chain(discovery.unavailable());
    versions.collect::<BTreeSet<_>>().iter().try_for_each(print::line)
}
