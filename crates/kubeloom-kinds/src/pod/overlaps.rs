//! Files of one volume that would land on, or inside, one another.

use std::fmt::{self, Display};

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;

/// Each file is compared with those before it, so without a bound the work would grow with the square.
const MAX_COMPARED: usize = 100;

/// A warning for each such pair in a volume.
pub fn warnings(volume: &Value) -> impl Iterator<Item = String> {
    let (name, projected) = (volume["name"].text(), volume.get("projected"));
    let sources = projected.map_or(std::slice::from_ref(volume), |projected| projected["sources"].items());
    let files: Vec<_> = sources.iter().flat_map(files).take(MAX_COMPARED).collect();
    let pairs = (0..files.len()).flat_map(|later| (0..later).map(move |earlier| (later, earlier)));
    pairs.filter_map(move |(later, earlier)| {
        let ((path, origin), (other, other_origin)) = (files[later], files[earlier]);
        (holds(path, other) || holds(other, path)).then(|| match projected {
            Some(_) => format!(
                "volume {name:?} (Projected): overlapping paths: {path:?} ({origin}) with {other:?} ({other_origin})"
            ),
            None => format!("volume {name:?} ({origin}): overlapping paths: {path:?} with {other:?}"),
        })
    })
}

/// Where a file's content comes from.
#[derive(Clone, Copy)]
enum Origin<'a> {
    ConfigMap(&'a str),
    Secret(&'a str),
    DownwardApi,
    Token,
}

impl Display for Origin<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ConfigMap(name) => write!(out, "ConfigMap {name:?}"),
            Self::Secret(name) => write!(out, "Secret {name:?}"),
            Self::DownwardApi => out.write_str("DownwardAPI"),
            Self::Token => out.write_str("ServiceAccountToken"),
        }
    }
}

/// The paths that a volume, or one source of a projected volume, names.
fn files(source: &Value) -> impl Iterator<Item = (&str, Origin<'_>)> {
    let (map, secret) = (&source["configMap"], &source["secret"]);
    let lists = [
        (map["items"].items(), Origin::ConfigMap(map["name"].text())),
        (secret["items"].items(), Origin::Secret(secret.get("secretName").unwrap_or(&secret["name"]).text())),
        (source["downwardAPI"]["items"].items(), Origin::DownwardApi),
        (source.get("serviceAccountToken").map_or(&[][..], std::slice::from_ref), Origin::Token),
    ];
    lists
        .into_iter()
        .flat_map(|(items, origin)| items.iter().map(move |item| (item["path"].text().trim_end_matches('/'), origin)))
}

/// Whether `path` is `folder` or lies below it.
fn holds(folder: &str, path: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
