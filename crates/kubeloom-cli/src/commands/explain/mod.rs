//! `kubeloom explain`

mod v2;
mod v3;
mod wrap;

use clap::{Args, ValueEnum};
use kubeloom::openapi::{Document, Schema};
use kubeloom::{Client, ErrorKind, ResourceInfo};
use kubeloom_api::text::printable;

use crate::error::{Error, Result};
use crate::output::group_of;
use crate::print;
use crate::session::Session;

/// Show the fields of a type and what they mean, from the server's schemas
#[derive(Args)]
pub struct Explain {
    /// A type, and the path to one of its fields if you like: pods.spec.containers
    #[arg(value_name = "TYPE[.FIELD...]")]
    subject: String,

    /// List the fields at every depth, without their descriptions
    #[arg(long)]
    recursive: bool,

    /// Take the type from this group and version, such as apps/v1
    #[arg(long, value_name = "GROUP/VERSION", default_value = "", hide_default_value = true)]
    api_version: String,

    /// The layout
    #[arg(short, long, value_name = "FORMAT", default_value = "plaintext")]
    output: Layout,
}

#[derive(Clone, Copy, ValueEnum)]
enum Layout {
    /// From OpenAPI v3
    Plaintext,
    /// The older one, from OpenAPI v2
    PlaintextOpenapiv2,
}

/// What is to be explained.
struct Topic<'a> {
    api_version: &'a str,
    path: &'a [String],
    is_recursive: bool,
}

impl Explain {
    pub async fn run(self, session: &Session) -> Result<()> {
        let words = split(&self.subject)?;
        let (resource, path) = self.resource(session, &words).await?;
        // As in kubectl, the path may begin with a dot of its own.
        let path = path.strip_prefix(&[String::new()]).unwrap_or(path);
        Error::first_fault([(path.iter().any(String::is_empty), "the path has two dots in a row; drop one")])?;
        let api_version = match self.api_version.trim_start_matches('/') {
            "" => &resource.api_version(),
            given => given,
        };
        let (client, topic) = (session.client().await?, Topic { api_version, path, is_recursive: self.recursive });
        if let Layout::Plaintext = self.output
            && let Some(document) = openapi_v3(client, api_version).await?
        {
            let kind = document.kind_of(api_version, &resource.plural).ok_or_else(|| topic.lacks(&resource.plural))?;
            show(&v3::heading(api_version, kind))?;
            return show(&v3::body(&topic, topic.schema(&document, kind)?)?);
        }
        let document = client.openapi_v2().await?;
        show(&v2::page(&topic, &resource.kind, topic.schema(&document, &resource.kind)?)?)
    }

    /// The resource that the first words name, and the rest. As in kubectl, a group may follow a plural and no other
    /// name, and not beside `--api-version`.
    async fn resource<'a>(&self, session: &Session, words: &'a [String]) -> Result<(ResourceInfo, &'a [String])> {
        let (name, rest) = words.split_first().ok_or_else(|| Error::usage("name a type, such as pods"))?;
        let discovery = session.client().await?.discovery_of(name).await?;
        let meant = |resource: &&ResourceInfo| {
            let group: Vec<_> = resource.group.split_terminator('.').map(str::to_owned).collect();
            let path = rest.strip_prefix(&group[..]).filter(|_| resource.plural == *name)?;
            Some(((*resource).clone(), path))
        };
        if self.api_version.is_empty() {
            // The cache may know the name from another group alone.
            let fresh = match discovery.candidates(name).iter().find_map(meant) {
                None if rest.len() > 1 => session.client().await?.discover().await?,
                _ => discovery,
            };
            if let Some(found) = fresh.candidates(name).iter().find_map(meant) {
                return Ok(found);
            }
        } else if let Some(resource) = discovery.candidates(name).into_iter().find(|it| self.is_in_group_of(it)) {
            return Ok((resource.clone(), rest));
        }
        Ok((session.resource(name).await?.resource().clone(), rest))
    }

    fn is_in_group_of(&self, resource: &ResourceInfo) -> bool {
        group_of(&self.api_version) == resource.group
    }
}

impl Topic<'_> {
    fn schema<'a>(&self, document: &'a Document, kind: &str) -> Result<Schema<'a>> {
        document.schema_of(self.api_version, kind).ok_or_else(|| self.lacks(kind))
    }

    fn lacks(&self, name: &str) -> Error {
        Error::usage(format!("the server has no schema for {name} in {}", self.api_version))
    }
}

/// A gateway or a role from before v3 may refuse it, and still let v2 through. A server that lists its documents
/// has v3, and only lacks this one, as it does for a moment after a CRD is made.
async fn openapi_v3(client: &Client, api_version: &str) -> Result<Option<Document>> {
    const INDEX: &str = "/openapi/v3";
    let index = || client.request(http::Method::GET, INDEX).json::<serde_json::Value>();
    let is_of_index = |error: &kubeloom::Error| error.url().is_some_and(|url| url.ends_with(INDEX));
    match client.openapi_v3(api_version).await {
        Err(error) if error.kind() != ErrorKind::Unserved && (is_of_index(&error) || index().await.is_err()) => {
            print::warning(format_args!("{}; trying OpenAPI v2", error.message()));
            Ok(None)
        }
        outcome => Ok(outcome?),
    }
}

fn no_field(name: &str) -> Error {
    Error::usage(format!("field {name:?} does not exist; explain what comes before it to see those that do"))
}

/// The names between the dots. A backslash makes the next character part of a name.
fn split(subject: &str) -> Result<Vec<String>> {
    let malformed = || Error::usage(format!("{subject:?} is not TYPE.FIELD.FIELD...; a list needs no index"));
    let (mut words, mut word) = (Vec::new(), String::new());
    let mut letters = subject.strip_suffix('.').unwrap_or(subject).chars();
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => word.extend(letters.next()),
            '.' => words.push(std::mem::take(&mut word)),
            '[' | ']' | '{' | '}' => return Err(malformed()),
            _ => word.push(letter),
        }
    }
    words.push(word);
    if words.iter().any(|word| word == "*") { Err(malformed()) } else { Ok(words) }
}

/// Prints text whose tabs and line breaks are its layout.
fn show(text: &str) -> Result<()> {
    let pieces = text.split_inclusive(['\t', '\n']).flat_map(|piece| {
        let words = piece.strip_suffix("\r\n").unwrap_or(piece.trim_end_matches(['\t', '\n']));
        let (words, end) = piece.split_at(words.len());
        [printable(words), end.into()]
    });
    print::out(pieces.collect::<String>())
}
