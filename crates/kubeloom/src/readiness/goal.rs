//! What a wait can be for.

use kubeloom_api::json::ValueExt;
use kubeloom_api::jsonpath::{self, Template};
use serde_json::Value;

use super::{Readiness, condition, convention, explanation, summary};
use crate::error::typed;
use crate::{Error, ErrorKind, Kind, Object, Result};

type Judge<'a> = Box<dyn FnMut(&Object) -> Result<Readiness> + Send + 'a>;

/// A state that each object of a wait must reach.
pub(crate) struct Goal<'a> {
    /// What is said of an object that has not reached it, such as "is not ready".
    pub(super) unmet: String,
    pub(super) judge: Judge<'a>,
    /// Whether an object reaches it by ceasing to exist.
    pub(super) is_deletion: bool,
    /// For a deletion, the UID of an object that is known to have existed.
    pub(super) uid: Option<String>,
    /// Whether a Deployment fails it by missing its deadline.
    pub(super) heeds_deadline: bool,
}

impl<'a> Goal<'a> {
    pub fn new(unmet: impl Into<String>, judge: impl FnMut(&Object) -> Result<Readiness> + Send + 'a) -> Self {
        Self { unmet: unmet.into(), judge: Box::new(judge), is_deletion: false, uid: None, heeds_deadline: false }
    }

    /// A goal that rests on [`Readiness`] or on the status of a rollout.
    pub fn of_rollouts(unmet: impl Into<String>, judge: impl FnMut(&Object) -> Result<Readiness> + Send + 'a) -> Self {
        Self { heeds_deadline: true, ..Self::new(unmet, judge) }
    }

    pub fn ready() -> Self {
        Self::of_rollouts("is not ready", |object| {
            Ok(match Readiness::of(object) {
                Readiness::NotJudged(why) => Readiness::InProgress(why),
                judged => judged,
            })
        })
    }

    pub fn existence() -> Self {
        Self::new("does not exist", |_| Ok(Readiness::Ready))
    }

    pub fn condition(name: &str, status: &str) -> Self {
        let (name, status) = (name.to_owned(), status.to_owned());
        Self::new(format!("does not have {name}={status}"), move |object| Ok(judge_condition(object, &name, &status)))
    }

    pub fn field(path: Template, wanted: Option<String>) -> Self {
        let unmet =
            wanted.as_ref().map_or("does not have the field".into(), |it| format!("does not have the value {it:?}"));
        Self::new(unmet, move |object| judge_field(object, &path, wanted.as_deref()))
    }

    pub fn accepted_by<K: Kind>(mut accepts: impl FnMut(&K) -> bool + Send + 'a) -> Self {
        Self::new("is not as wanted", move |object| {
            if convention::is_behind(object, &object["status"]) {
                return Ok(convention::unseen(object));
            }
            if accepts(&typed(object)?) {
                return Ok(Readiness::Ready);
            }
            Ok(Readiness::InProgress(match Readiness::of(object) {
                Readiness::InProgress(why) | Readiness::Failed(why) => format!("{why}; {}", summary::of(object)),
                _ => summary::of(object),
            }))
        })
    }

    /// With a `uid`, an object that has another is a successor, and shows that the one in question is gone.
    pub fn deletion(uid: Option<String>) -> Self {
        let own_uid = uid.clone();
        let judge = move |object: &Object| {
            let finalizers: Vec<_> = object.at("metadata.finalizers").items().iter().map(ValueExt::text).collect();
            Ok(match &own_uid {
                Some(uid) if object.at("metadata.uid") != uid => Readiness::Finished,
                _ if object.at("metadata.deletionTimestamp").is_null() => {
                    Readiness::InProgress("it has not been deleted".into())
                }
                _ if finalizers.is_empty() => Readiness::InProgress("it is terminating".into()),
                _ => Readiness::InProgress(format!("it is held by the finalizers {finalizers:?}")),
            })
        };
        Self { is_deletion: true, uid, ..Self::new("is still there", judge) }
    }
}

fn judge_field(object: &Value, path: &Template, wanted: Option<&str>) -> Result<Readiness> {
    let unfit = |why: &str| Error::new(ErrorKind::Invalid, why).with_hint("the path must lead to a single value");
    let found = match path.find(object) {
        Err(jsonpath::Error::OutOfBounds { .. }) => Vec::new(),
        found => found.map_err(|error| unfit(&error.to_string()))?.concat(),
    };
    let lack = match (found.as_slice(), wanted) {
        ([], _) => "the field is absent".to_owned(),
        ([_], None) => return Ok(Readiness::Ready),
        ([Value::Array(_) | Value::Object(_)], _) => return Err(unfit("the path leads to a list or an object")),
        ([value], Some(wanted)) => {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            if text.trim() == wanted.trim() {
                return Ok(Readiness::Ready);
            }
            format!("it is {value}")
        }
        _ => return Err(unfit(&format!("the path matches {} values", found.len()))),
    };
    Ok(Readiness::InProgress(lack))
}

fn judge_condition(object: &Value, name: &str, status: &str) -> Readiness {
    let conditions = object.at("status.conditions").items();
    let found = conditions.iter().find(|condition| condition["type"].text().eq_ignore_ascii_case(name));
    let report = found.filter(|it| !it["observedGeneration"].is_null()).unwrap_or(&object["status"]);
    let is_stale = convention::is_behind(object, report);
    if !is_stale && found.is_some_and(|it| it["status"].text().eq_ignore_ascii_case(status)) {
        return Readiness::Ready;
    }
    if let Some(ending) = ending(object, name) {
        return Readiness::Failed(ending);
    }
    Readiness::InProgress(match found {
        _ if is_stale => return convention::unseen(object),
        Some(found) => format!("{} is {} ({})", found["type"].text(), found["status"].text(), explanation(found)),
        None => format!("it has no {name} condition"),
    })
}

/// How a Job or a pod has ended, if it has gone too far to get the condition `wanted`.
fn ending(object: &Value, wanted: &str) -> Option<String> {
    match (object["apiVersion"].text(), object["kind"].text()) {
        ("batch/v1", "Job") => {
            let doom = condition(object, "FailureTarget", "True").filter(|_| wanted.eq_ignore_ascii_case("Complete"));
            let failure = condition(object, "Failed", "True").or(doom).map(explanation);
            failure.or_else(|| condition(object, "Complete", "True").map(|_| "it has completed".into()))
        }
        ("v1", "Pod") => match super::pod::judge(object) {
            Readiness::Finished => Some("it has completed".into()),
            Readiness::Failed(why) => Some(why),
            _ => None,
        },
        _ => None,
    }
}
