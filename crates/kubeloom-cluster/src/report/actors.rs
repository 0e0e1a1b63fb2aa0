//! Whose lane a step belongs in.

use std::collections::HashMap;

use itertools::Itertools;
use kubeloom_api::user::{User, service_account_in};

use super::Recording;
use super::data::{Actor, Role};
use super::tape::{Happening, Note};
use super::texts::Texts;

/// The user who runs an exploration's steps and checks, whose requests are not the program's.
pub const EXPLORER: &str = "kubeloom:explore";
const FAULTS: &str = "faults";
/// Further users share a lane.
const MAX_USERS: usize = 12;

pub struct Actors<'a> {
    admin: String,
    api_server: String,
    setup_end: u64,
    /// Those who made requests, in the order of their first.
    users: Vec<&'a str>,
    places: HashMap<Actor, usize>,
    pub all: Vec<Actor>,
}

impl<'a> Actors<'a> {
    pub fn of(recording: &'a Recording) -> Self {
        let users = recording.entries.iter().filter_map(|entry| match &entry.happening {
            Happening::Request(request) => Some(request.user()),
            _ => None,
        });
        Self {
            admin: User::admin().name.to_string(),
            api_server: User::api_server().name.to_string(),
            setup_end: recording.setup_end,
            users: users.filter(|user| !matches!(*user, EXPLORER | "")).unique().take(MAX_USERS).collect(),
            places: HashMap::new(),
            all: Vec::new(),
        }
    }

    /// The place in `all` of the one behind the entry with this number.
    pub fn behind(&mut self, number: u64, happening: &Happening, texts: &mut Texts) -> usize {
        let is_setup = number < self.setup_end;
        let (role, name) = match happening {
            // What the API server writes on the side, as a quota's status, is not the client's doing.
            Happening::Write(write) if write.request.is_some() && write.user != self.api_server => {
                self.client(&write.user, is_setup)
            }
            Happening::Write(write) if write.user == EXPLORER => self.client(EXPLORER, is_setup),
            Happening::Write(write) => (Role::Controller, controller(&write.user, &write.manager)),
            Happening::Request(request) => self.client(request.user(), is_setup),
            Happening::Note(Note::Program(_)) => self.client(&self.admin, is_setup),
            Happening::Note(Note::Explorer(_)) => self.client(EXPLORER, is_setup),
            Happening::Note(Note::Disturbance(_)) | Happening::Stream(..) => (Role::Faults, FAULTS.into()),
        };
        // A request that a fault has hit is marked in both lanes.
        if matches!(happening, Happening::Request(request) if request.fault.is_some()) {
            self.place(Actor { name: texts.add(FAULTS), role: Role::Faults });
        }
        self.place(Actor { name: texts.add(&name), role })
    }

    fn place(&mut self, actor: Actor) -> usize {
        *self.places.entry(actor).or_insert_with(|| {
            self.all.push(actor);
            self.all.len() - 1
        })
    }

    fn client(&self, user: &str, is_setup: bool) -> (Role, String) {
        let (role, name) = match user {
            EXPLORER => (Role::Harness, "explorer"),
            "" => (Role::Program, "not authenticated"),
            _ if user == self.admin && is_setup => (Role::Harness, "set-up"),
            _ if user == self.admin || self.users == [user] => (Role::Program, "program"),
            _ if self.users.contains(&user) => (Role::Program, user.trim_start_matches("system:serviceaccount:")),
            _ => (Role::Program, "other users"),
        };
        (role, name.into())
    }
}

/// A plain name for the controller that writes as `user`.
fn controller(user: &str, manager: &str) -> String {
    let name = match service_account_in(user).map_or(user, |(_, account)| account) {
        _ if manager == "kubelet" || user.starts_with("system:node:") => "kubelet",
        "" | "system:apiserver" => "API server",
        "system:kube-scheduler" => "scheduler",
        "system:kube-controller-manager" => "token controller",
        "generic-garbage-collector" => "garbage collector",
        "root-ca-cert-publisher" => "root CA publisher",
        "service-account-controller" => "serviceaccount controller",
        "daemon-set-controller" => "daemonset controller",
        "validatingadmissionpolicy-status-controller" => "policy status controller",
        account => return account.replace('-', " "),
    };
    name.into()
}
