//! A recording as the steps of a timeline.

use std::collections::{HashMap, HashSet};

use kubeloom_api::status::Qualified;
use kubeloom_kinds::resources::{EVENTS, LEASES};
use kubeloom_store::Key;

use super::actors::Actors;
use super::data::{Refuser, Request, Role, Routine, Run, Sort, Step};
use super::objects::Objects;
use super::tape::{Happening, Note, is_read};
use super::texts::Texts;
use super::{Recording, secrets};
use crate::traffic::{Effect, LoggedRequest, RbacReport};

/// How RBAC refuses a role or a binding that grants more than its author has.
const ESCALATIONS: [&str; 2] =
    ["is attempting to grant RBAC permissions not currently held", "privileges to use the aggregationRule"];

/// A request and the change that it stored are one step, at the place of the change.
pub fn run(recording: &Recording, texts: &mut Texts) -> Run {
    let (mut actors, mut objects) = (Actors::of(recording), Objects::of(recording));
    let requests = recording.entries.iter().filter_map(|entry| match &entry.happening {
        Happening::Request(request) => Some((request.serial, request)),
        _ => None,
    });
    let (requests, mut stored, mut steps) = (HashMap::<_, _>::from_iter(requests), HashSet::new(), Vec::new());
    for entry in &recording.entries {
        let mut step = match &entry.happening {
            Happening::Write(write) => {
                stored.extend(write.request);
                let request = write.request.and_then(|serial| requests.get(&serial));
                let (user, manager) = (texts.add(&write.user), texts.add(&write.manager));
                Step {
                    user,
                    manager,
                    request: request.map(|it| outcome(it, texts)),
                    ..objects.apply(&write.change, texts)
                }
            }
            Happening::Request(request) if stored.contains(&request.serial) => continue,
            // It would seem to have stored nothing.
            Happening::Request(request) if entry.number < recording.horizon && !request.is_refused() => continue,
            Happening::Request(request) => {
                let outcome = outcome(request, texts);
                let (brief, routine) = (texts.add(&brief(request, &outcome)), routine(request));
                Step { sort: Sort::Request, brief, routine, request: Some(outcome), ..about(request, &objects, texts) }
            }
            Happening::Stream(request, effect) => {
                let brief = effect.map_or_else(|| "released".into(), |effect| effect.to_string());
                Step { brief: texts.add(&brief), ..about(request, &objects, texts) }
            }
            Happening::Note(Note::Program(words) | Note::Disturbance(words) | Note::Explorer(words)) => {
                Step { brief: texts.add(words), ..Step::default() }
            }
        };
        step.actor = actors.behind(entry.number, &entry.happening, texts);
        step.time = entry.time.as_millisecond() - recording.began.as_millisecond();
        if actors.all.get(step.actor).is_some_and(|actor| actor.role == Role::Controller) {
            step.request = None;
        }
        steps.push(step);
    }
    let ((objects, left_out), mut losses) = (objects.finish(texts), recording.losses.clone());
    losses.extend((left_out > 0).then(|| format!("{left_out} objects that the run did not change are left out.")));
    Run { began: recording.began.as_millisecond(), actors: actors.all, steps, objects, losses }
}

/// A step that names what `request` was for.
fn about(request: &LoggedRequest, objects: &Objects<'_>, texts: &mut Texts) -> Step {
    let kind = objects.type_of(&resource(request)).kind;
    let kind = if request.subresource().is_empty() { kind } else { format!("{kind}/{}", request.subresource()) };
    let name = match (request.resource(), request.namespace(), request.name()) {
        ("", ..) => request.uri().split('?').next().unwrap_or_default().into(),
        (_, "", name) | ("namespaces", _, name) => name.into(),
        (_, namespace, "") => format!("in {namespace}"),
        (_, namespace, name) => Key::new(namespace, name).to_string(),
    };
    let [verb, kind, name, user] = [request.verb(), &kind, &name, request.user()].map(|text| texts.add(text));
    Step { verb, kind, name, user, ..Step::default() }
}

fn outcome(request: &LoggedRequest, texts: &mut Texts) -> Request {
    let (role, message) = (RbacReport::missing_for(request), request.message());
    let is_denied = message.starts_with("admission webhook ") || message.contains("ValidatingAdmissionPolicy '");
    let refuser = match (request.code, request.fault) {
        (None, None) => Refuser::Nobody,
        (None, Some(_)) => Refuser::Fault,
        (_, Some(effect)) if !matches!(effect, Effect::Delay(_)) => Refuser::Fault,
        _ if role.is_some() => Refuser::Rbac,
        (Some(403), _) if ESCALATIONS.iter().any(|words| message.contains(words)) => Refuser::Rbac,
        (code, _) if code == Some(403) || is_denied => Refuser::Admission,
        _ => Refuser::Server,
    };
    Request {
        verb: texts.add(request.verb()),
        uri: texts.add(&secrets::uri(request)),
        code: request.code,
        fault: texts.add(&request.fault.map(|effect| effect.to_string()).unwrap_or_default()),
        refuser: request.is_refused().then_some(refuser),
        role: role.map(|role| texts.add_lines(&role.to_string())).unwrap_or_default(),
    }
}

fn brief(request: &LoggedRequest, outcome: &Request) -> String {
    match (outcome.refuser, request.code) {
        // It has not seen the body.
        (Some(Refuser::Rbac), _) if !outcome.role.is_empty() => request.message().into(),
        (None, Some(200..300)) if !is_read(request) => "stored nothing".into(),
        _ => secrets::refusal(request).into(),
    }
}

fn routine(request: &LoggedRequest) -> Option<Routine> {
    match request.resource() {
        _ if request.is_refused() || request.fault.is_some() => None,
        _ if is_read(request) => Some(Routine::Read),
        EVENTS => Some(Routine::Event),
        _ => (resource(request) == LEASES).then_some(Routine::Renewal),
    }
}

fn resource(request: &LoggedRequest) -> String {
    Qualified { name: request.resource(), group: request.group() }.to_string()
}
