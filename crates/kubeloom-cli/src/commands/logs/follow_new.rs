//! `--follow-new`

use futures_util::StreamExt;
use kubeloom::{LogLine, ManyPods};

use super::{Logs, Subject};
use crate::error::{Error, Result};
use crate::session::Session;
use crate::{pods, print};

impl Logs {
    pub(super) async fn follow_new(&self, session: &Session) -> Result<()> {
        Error::first_fault([
            (self.previous, "--previous has nothing to follow; drop it or --follow-new"),
            (self.limit_bytes != 0, "--follow-new has no --limit-bytes; pipe it to head"),
            (self.max_log_requests.is_some(), "--follow-new follows every log; drop --max-log-requests"),
        ])?;
        let logs = self.part(self.source(session).await?).follow();
        let mut lines = match self.named_container() {
            Some(name) => logs.container(name),
            None if self.all_containers => logs,
            None => logs.default_container(),
        }
        .lines();
        let copy = async {
            let mut unfinished = None;
            while let Some(outcome) = lines.next().await {
                match outcome {
                    Ok(line) => print::out(self.render(line, &mut unfinished))?,
                    Err(trouble) if !lines.has_ended() => print::warning(trouble),
                    Err(refusal) => return self.unless_ignored(Err(refusal.into())),
                }
            }
            Ok(())
        };
        session.within_request_timeout(copy).await
    }

    /// Each way asks the server once, since following would outlast even a cluster that was never there.
    async fn source(&self, session: &Session) -> Result<kubeloom::Logs<ManyPods>> {
        let client = session.client().await?;
        let object = match self.subject()? {
            Subject::Named(target) => pods::target(session, target).await?,
            Subject::Labelled(labels) => {
                let selection = client.pods().matching(&labels);
                if selection.list().metadata().await?.is_empty() {
                    print::note(format_args!("No pod matches in {} namespace yet; waiting", client.namespace()));
                }
                return Ok(selection.logs());
            }
        };
        Ok(match object.kind() {
            // Whichever pod has the name.
            "Pod" => client.pods().named(object.name()).selection().logs(),
            kind => client.dynamic_kind(object.api_version(), kind).await?.named(object.name()).logs(),
        })
    }

    /// A long line comes in parts, which are joined unless another log's line comes between. `unfinished` is the origin
    /// of such a part, if one was printed last.
    fn render(&self, line: LogLine, unfinished: &mut Option<(String, String)>) -> String {
        let LogLine { pod, container, time, text, is_continued, .. } = line;
        let time = if self.timestamps { format!("{time:.9} ") } else { String::new() };
        let (start, origin) = (self.prefix(&pod, &container) + &time, (pod, container));
        let start = match unfinished.take() {
            Some(last) if last == origin => String::new(),
            Some(_) => format!("\n{start}"),
            None => start,
        };
        *unfinished = is_continued.then_some(origin);
        start + &text + if is_continued { "" } else { "\n" }
    }
}
