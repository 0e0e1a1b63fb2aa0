//! The list verb. All pages of a list show the state at the revision of the first.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use kubeloom_api::status::{Reason, Status};
use kubeloom_api::value::Value;
use kubeloom_store::{Expired, Page, Paging};
use serde::{Deserialize, Serialize};

use super::handler::Handler;
use super::query::{OptionFaults, Query};
use super::render::ListMeta;
use super::reply::Reply;
use super::selection::Selection;

/// How many objects are converted at a time, at the least, to find those that a selector takes.
const CANDIDATES: usize = 500;

/// What a `continue` token holds.
#[derive(Serialize, Deserialize)]
struct Position {
    #[serde(rename = "rv")]
    revision: u64,
    after: String,
    /// How many objects the earlier pages had, so that no page need count the rest.
    #[serde(default)]
    sent: usize,
}

impl Position {
    fn encode(&self) -> String {
        URL_SAFE_NO_PAD.encode(Value::serialized(self).to_string())
    }

    fn decode(token: &str) -> Result<Self, Status> {
        let invalid = |why: &dyn std::fmt::Display| {
            Status::bad_request(format!("invalid continue token: continue key is not valid: {why}"))
        };
        serde_json::from_slice(&URL_SAFE_NO_PAD.decode(token).map_err(|why| invalid(&why))?)
            .map_err(|why| invalid(&why))
    }
}

impl Handler<'_> {
    pub async fn list(&self) -> Result<Reply, Status> {
        let (page, meta) = self.select_page().await?;
        self.renderer.reply_with_list(page.records, &meta).await
    }

    /// The page that the request's parameters ask for.
    pub async fn select_page(&self) -> Result<(Page, ListMeta), Status> {
        let (query, selection) = (self.request.query, self.selection()?);
        check_options(query)?;
        let asked = self.asked_revision()?;
        // Upstream answers `resourceVersion=0` from its cache, whole.
        let limit = query.number::<i64>("limit")?.filter(|_| asked != Some(0));
        let limit = limit.and_then(|limit| usize::try_from(limit).ok()).filter(|limit| *limit > 0);
        let paging = Paging { limit: limit.unwrap_or(usize::MAX), ..Paging::WHOLE };
        let (page, sent) = match query.text("continue") {
            "" => {
                let is_exact = match query.text("resourceVersionMatch") {
                    "" => limit.is_some(),
                    named => named == "Exact",
                };
                let page = self.page(&selection, Paging { revision: asked.filter(|_| is_exact), ..paging }).await?;
                let why = "The resourceVersion for the provided list is too old.";
                (page.map_err(|_| Status::new(Reason::Expired, why))?, 0)
            }
            _ if asked.is_some_and(|revision| revision != 0) => {
                return Err(Status::bad_request("specifying resource version is not allowed when using continue"));
            }
            token => {
                let Position { revision, after, sent } = Position::decode(token)?;
                // A client that has come for a second page will come for the rest, however much is written meanwhile.
                self.call.registry.store.hold(&self.call.resource.stored_as, revision);
                let page = self.page(&selection, Paging { revision: Some(revision), after: &after, ..paging }).await?;
                let why = "The provided continue parameter is too old to display a consistent list result. \
                           You can start a new list without the continue parameter.";
                (page.map_err(|_| Status::new(Reason::Expired, why))?, sent)
            }
        };
        let (mut meta, sent) = (ListMeta::at(page.revision), sent.saturating_add(page.records.len()));
        if let Some(last) = page.records.last().filter(|_| page.has_more) {
            meta.next = Some(Position { revision: page.revision, after: last.key.as_str().to_owned(), sent }.encode());
            meta.remaining_item_count = selection.is_everything().then(|| page.total.saturating_sub(sent));
        }
        Ok((page, meta))
    }

    /// The objects that `selection` takes, in the request's version.
    pub async fn page(&self, selection: &Selection, paging: Paging<'_>) -> Result<Result<Page, Expired>, Status> {
        if !selection.may_need_conversion() {
            return Ok(self.candidates(selection, paging));
        }
        // A candidate may turn out not to match, so it can take several batches to fill the page.
        let limit = if selection.reads_content() { paging.limit.max(CANDIDATES) } else { paging.limit };
        let (mut kept, mut revision, mut after) = (Vec::new(), paging.revision, paging.after.to_owned());
        loop {
            let mut page = match self.candidates(selection, Paging { revision, after: &after, limit }) {
                Ok(page) => page,
                expired => return Ok(expired),
            };
            self.call.registry.present(self.call.resource, &mut page.records).await?;
            revision = Some(page.revision);
            after = page.records.last().map(|last| last.key.as_str().to_owned()).unwrap_or_default();
            kept.extend(page.records.drain(..).filter(|object| selection.matches(object)));
            if kept.len() >= paging.limit || !page.has_more {
                let has_more = page.has_more || kept.len() > paging.limit;
                kept.truncate(paging.limit);
                return Ok(Ok(Page { records: kept, has_more, ..page }));
            }
        }
    }

    fn candidates(&self, selection: &Selection, paging: Paging<'_>) -> Result<Page, Expired> {
        let (store, resource) = (&self.call.registry.store, &self.call.resource.stored_as);
        if !selection.is_slow {
            return store.page(resource, selection.hint(), |object| selection.matches(object), paging);
        }
        let candidates = store.page(resource, selection.hint(), |_| true, Paging { limit: usize::MAX, ..paging })?;
        let mut rest = candidates.records.into_iter();
        let records = rest.by_ref().filter(|object| selection.matches(object)).take(paging.limit).collect();
        Ok(Page { records, has_more: rest.len() > 0, ..candidates })
    }

    /// The `resourceVersion` parameter, which must not lie in the future.
    pub fn asked_revision(&self) -> Result<Option<u64>, Status> {
        let current = self.call.registry.store.revision();
        match revision_in(self.request.query)? {
            Some(asked) if asked > current => {
                let why = format!("Timeout: Too large resource version: {asked}, current: {current}");
                let mut status = Status::new(Reason::Timeout, why).caused_by(
                    "ResourceVersionTooLarge",
                    "Too large resource version",
                    "",
                );
                status.details.get_or_insert_default().retry_after_seconds = Some(1);
                Err(status)
            }
            asked => Ok(asked),
        }
    }
}

pub fn revision_in(query: &Query<'_>) -> Result<Option<u64>, Status> {
    match query.text("resourceVersion") {
        "" => Ok(None),
        text => text.parse().map(Some).map_err(|_| {
            Status::bad_request(format!(
                "invalid resource version: strconv.ParseUint: parsing {text:?}: invalid syntax"
            ))
        }),
    }
}

fn check_options(query: &Query<'_>) -> Result<(), Status> {
    const MATCH: &str = "resourceVersionMatch";
    query.number::<i64>("timeoutSeconds")?;
    let (version, rule, mut faults) = (query.text("resourceVersion"), query.text(MATCH), OptionFaults::default());
    if !rule.is_empty() {
        faults.forbid_if(
            version.is_empty(),
            MATCH,
            "resourceVersionMatch is forbidden unless resourceVersion is provided",
        );
        let continues = !query.text("continue").is_empty();
        faults.forbid_if(continues, MATCH, "resourceVersionMatch is forbidden when continue is provided");
        if !matches!(rule, "Exact" | "NotOlderThan") {
            faults.unsupported(MATCH, rule, &["Exact", "NotOlderThan", ""]);
        }
        let is_exactly_any = (rule, version) == ("Exact", "0");
        faults.forbid_if(is_exactly_any, MATCH, r#"resourceVersionMatch "exact" is forbidden for resourceVersion "0""#);
    }
    let streams = query.get("sendInitialEvents").is_some();
    faults.forbid_if(streams, "sendInitialEvents", "sendInitialEvents is forbidden for list");
    faults.conclude("ListOptions")
}
