//! Lists, fetched a page at a time.

use bytes::Bytes;
use futures_util::future::{BoxFuture, try_join};
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use kube::core::ObjectMeta;
use serde::Deserialize;

use super::page::{Page, leading_token};
use super::{Address, Identified, Verb, Watcher};
use crate::debug::debug_by;
use crate::request::JSON;
use crate::{Error, ErrorKind, Kind, Request, Result, Table, Watch};

// A server that cannot leave out the rest sends whole objects, which have metadata too.
pub(super) const ONE_METADATA: &str = "application/json;as=PartialObjectMetadata;v=v1;g=meta.k8s.io,application/json";
const LIST_METADATA: &str = "application/json;as=PartialObjectMetadataList;v=v1;g=meta.k8s.io,application/json";
/// A request is written by its connection's task, which may share this thread. With too few turns it leaves late.
const TURNS_TO_SEND: usize = 4;

/// A list that has yet to be fetched. Awaiting it gives all its items, from one moment of the cluster's history.
///
/// ```no_run
/// # use futures_util::TryStreamExt;
/// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
/// let pods = client.pods().list().await?;
///
/// let mut everything = client.pods().everywhere().list().metadata().stream();
/// while let Some(pod) = everything.try_next().await? {
///     println!("{:?}", pod.name);
/// }
/// # Ok(()) }
/// ```
#[must_use = "a list is fetched when it is awaited"]
pub struct List<T> {
    address: Address,
    page_size: u32,
    /// How much of its object a table's row has, if not the metadata.
    row_object: Option<&'static str>,
    on_misfit: Option<Box<dyn Fn(Error) + Send + Sync>>,
    pub(super) format: Format<T>,
}

debug_by!(List<T> { address, page_size });

/// The items of a list, and the moment that they are from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Snapshot<T> {
    /// The items.
    pub items: Vec<T>,
    /// The revision from which a [watch](List::watch_since) would miss nothing.
    pub resource_version: String,
}

/// The form in which items are asked for, and how to read them from a page or from a watch event.
pub(super) struct Format<T> {
    page_type: &'static str,
    page: fn(&[u8]) -> serde_json::Result<Page<T>>,
    pub item_type: &'static str,
    pub item: fn(&[u8]) -> serde_json::Result<T>,
}

/// A page that has yet to be decoded.
struct Answer {
    request: Request,
    body: Bytes,
}

/// The `metadata` of an object or list, without the rest.
#[derive(Deserialize)]
pub(super) struct Head<M> {
    pub metadata: M,
}

impl<K: Kind> List<K> {
    pub(super) fn new(address: Address) -> Self {
        let page = |body: &[u8]| Page::read(body, K::set_type);
        let format = Format { page_type: JSON, page, item_type: JSON, item: |body| serde_json::from_slice(body) };
        Self { address, page_size: 500, row_object: None, on_misfit: None, format }
    }

    /// Fetches only each object's metadata.
    pub fn metadata(self) -> List<ObjectMeta> {
        let page = |body: &[u8]| {
            let Page { metadata, items, misfits } = Page::<Head<ObjectMeta>>::read(body, |_, _, _| {})?;
            Ok(Page { metadata, items: items.into_iter().map(|item| item.metadata).collect(), misfits })
        };
        self.formatted(Format { page_type: LIST_METADATA, page, item_type: ONE_METADATA, item: metadata_of })
    }

    /// Fetches the objects as the server would print them: one table for each page.
    pub fn tables(self) -> List<Table> {
        let page = |body: &[u8]| {
            let Head { metadata } = serde_json::from_slice(body)?;
            let items = vec![Table::read(body)?];
            Ok(Page { metadata, items, misfits: vec![] })
        };
        let (page_type, item_type) = (Table::MEDIA_TYPE, Table::MEDIA_TYPE);
        self.formatted(Format { page_type, page, item_type, item: Table::read })
    }

    pub(crate) fn identified(self) -> List<Identified<K>> {
        let page = |body: &[u8]| Page::read(body, Identified::set_type);
        self.formatted(Format { page_type: JSON, page, item_type: JSON, item: |body| serde_json::from_slice(body) })
    }

    fn formatted<T>(self, format: Format<T>) -> List<T> {
        List { address: self.address, page_size: self.page_size, row_object: None, on_misfit: self.on_misfit, format }
    }
}

impl List<Table> {
    /// Puts the whole object into each row, not only its metadata.
    pub fn with_objects(mut self) -> Self {
        self.row_object = Some("Object");
        self
    }

    /// Leaves the metadata out of each row. It is most of the answer.
    pub fn without_objects(mut self) -> Self {
        self.row_object = Some("None");
        self
    }

    /// Joins the pages into one table.
    pub async fn joined(self) -> Result<Table> {
        Ok(self.await?.into_iter().collect())
    }
}

impl<T: Send + 'static> List<T> {
    /// Sets how many objects one request fetches; 500 by default, and all of them if zero.
    pub fn page_size(mut self, objects: u32) -> Self {
        self.page_size = objects;
        self
    }

    /// Leaves out each object that [does not fit](Error::misfit) `T`, and gives `listener` the error that names it.
    /// Otherwise such an object fails the list, and is an error among the items of a stream or a watch.
    ///
    /// ```no_run
    /// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
    /// let readable = client.pods().list().on_misfit(|error| eprintln!("{error}")).await?;
    /// # Ok(()) }
    /// ```
    pub fn on_misfit(mut self, listener: impl Fn(Error) + Send + Sync + 'static) -> Self {
        self.on_misfit = Some(Box::new(listener));
        self
    }

    /// Gives the items one by one, holding one page at a time. It goes on after the error for an object that
    /// [does not fit](Error::misfit) `T`. If reading takes longer than the server keeps its history, it ends with
    /// [`Expired`](ErrorKind::Expired).
    pub fn stream(self) -> BoxStream<'static, Result<T>> {
        let pages = stream::try_unfold((self, Some(String::new())), |(list, token)| async move {
            let Some(token) = token else { return Ok::<_, Error>(None) };
            let page = list.read(&list.fetch(list.page_size, &token).await?)?;
            let next = page.metadata.continue_.filter(|token| !token.is_empty());
            let misfits: Vec<_> = page.misfits.into_iter().filter_map(|error| list.unhandled(error)).collect();
            let items = page.items.into_iter().map(Ok).chain(misfits.into_iter().map(Err));
            Ok(Some((stream::iter(items), (list, next))))
        });
        pages.try_flatten().boxed()
    }

    /// Gives all the items with the revision that they are from.
    pub async fn snapshot(&self) -> Result<Snapshot<T>> {
        let (snapshot, misfits) = self.sifted().await?;
        let others = (misfits.len() > 1).then(|| format!("{} objects in all do not", misfits.len()));
        misfits.into_iter().next().map_or(Ok(snapshot), |first| Err(first.because(others)))
    }

    /// Lists them in this form, then follows their changes.
    pub fn watch(self) -> Watch<T> {
        Watch::new(Watcher::new(self))
    }

    /// The items that fit `T`, and an error for each other that no listener takes.
    pub(super) async fn sifted(&self) -> Result<(Snapshot<T>, Vec<Error>)> {
        let (snapshot, misfits) = match self.collect(self.page_size).await {
            // The history moved on between two pages. A single request cannot be overtaken.
            Err(error) if error.kind() == ErrorKind::Expired => self.collect(0).await,
            outcome => outcome,
        }?;
        Ok((snapshot, misfits.into_iter().filter_map(|error| self.unhandled(error)).collect()))
    }

    /// Gives the error back if nobody listens for misfits.
    pub(super) fn unhandled(&self, misfit: Error) -> Option<Error> {
        let Some(listener) = &self.on_misfit else { return Some(misfit) };
        listener(misfit);
        None
    }

    async fn collect(&self, page_size: u32) -> Result<(Snapshot<T>, Vec<Error>)> {
        let (mut items, mut misfits) = (Vec::new(), Vec::new());
        let mut answer = self.fetch(page_size, "").await?;
        loop {
            let (page, next) = self.read_and_fetch_next(&answer, page_size).await?;
            items.extend(page.items);
            misfits.extend(page.misfits);
            answer = match (page.metadata.continue_.filter(|token| !token.is_empty()), next) {
                (Some(_), Some(next)) => next,
                (Some(token), None) => self.fetch(page_size, &token).await?,
                (None, _) => {
                    let resource_version = page.metadata.resource_version.unwrap_or_default();
                    return Ok((Snapshot { items, resource_version }, misfits));
                }
            };
        }
    }

    /// A server takes about as long to encode a page as this takes to decode it, so the two are made to overlap.
    ///
    /// Decoding stays on this thread: on another, glibc's allocator makes a system call for every few objects.
    async fn read_and_fetch_next(&self, answer: &Answer, size: u32) -> Result<(Page<T>, Option<Answer>)> {
        let Some(token) = leading_token(&answer.body) else { return Ok((self.read(answer)?, None)) };
        let read = async {
            for _ in 0..TURNS_TO_SEND {
                tokio::task::yield_now().await;
            }
            self.read(answer)
        };
        let (next, page) = try_join(self.fetch(size, &token), read).await?;
        Ok((page, Some(next)))
    }

    async fn fetch(&self, size: u32, token: &str) -> Result<Answer> {
        let mut request = self.request(Verb::List)?.accept(self.format.page_type);
        if size > 0 {
            request = request.query("limit", &size.to_string());
        }
        if !token.is_empty() {
            request = request.query("continue", token);
        }
        Ok(Answer { body: request.send().await?.into_body(), request })
    }

    fn read(&self, answer: &Answer) -> Result<Page<T>> {
        (self.format.page)(&answer.body).map_err(|error| answer.request.blame(Error::undecodable(error)))
    }

    pub(super) fn request(&self, verb: Verb) -> Result<Request> {
        let request = self.address.request(verb)?;
        Ok(self.row_object.into_iter().fold(request, |request, part| request.query("includeObject", part)))
    }
}

impl<T: Send + 'static> IntoFuture for List<T> {
    type Output = Result<Vec<T>>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move { Ok(self.snapshot().await?.items) })
    }
}

pub(super) fn metadata_of(object: &[u8]) -> serde_json::Result<ObjectMeta> {
    serde_json::from_slice(object).map(|Head { metadata }| metadata)
}
