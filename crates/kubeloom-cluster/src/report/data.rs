//! What the page's scripts are given. `assets/data.js` has the same types.

use serde::Serialize;

/// A place in [`Page::texts`]. Runs repeat themselves, so each text is stored once. The default is the empty one.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Text(pub usize);

#[derive(Serialize)]
pub struct Page {
    pub title: Text,
    pub summary: Vec<Text>,
    /// The only run, or the good one.
    pub run: Run,
    pub findings: Vec<Finding>,
    /// The limits that the page as a whole has met.
    pub caveats: Vec<&'static str>,
    pub texts: Vec<String>,
}

#[derive(Serialize)]
pub struct Finding {
    pub cause: Text,
    pub effect: Text,
    pub differences: Vec<Text>,
    pub token: Text,
    pub output: Vec<Text>,
    pub run: Option<Run>,
    pub alignment: Option<Alignment>,
}

#[derive(Serialize)]
pub struct Alignment {
    pub rows: Vec<Row>,
    /// The row before which the runs part.
    pub parting: Option<usize>,
}

/// A step of the good run, one of the bad, and whether the two wrote different things.
#[derive(Serialize)]
pub struct Row(pub Option<usize>, pub Option<usize>, pub bool);

#[derive(Serialize)]
pub struct Run {
    /// In milliseconds since 1970, on the cluster's clock.
    pub began: i64,
    pub actors: Vec<Actor>,
    pub steps: Vec<Step>,
    pub objects: Vec<Object>,
    /// Sentences about what is missing.
    pub losses: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
pub struct Actor {
    pub name: Text,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Program,
    /// The set-up, or the explorer.
    Harness,
    Controller,
    Faults,
}

#[derive(Default, Serialize)]
pub struct Step {
    pub actor: usize,
    /// In milliseconds since the run began.
    pub time: i64,
    pub sort: Sort,
    #[serde(skip_serializing_if = "is_default")]
    pub verb: Text,
    #[serde(skip_serializing_if = "is_default")]
    pub kind: Text,
    #[serde(skip_serializing_if = "is_default")]
    pub name: Text,
    /// What changed, why it was refused, or a note's words.
    #[serde(skip_serializing_if = "is_default")]
    pub brief: Text,
    #[serde(skip_serializing_if = "is_default")]
    pub user: Text,
    #[serde(skip_serializing_if = "is_default")]
    pub manager: Text,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub routine: Option<Routine>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<usize>,
    /// What turns the object's version before into this one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Edit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<Request>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Sort {
    Added,
    Modified,
    Deleted,
    /// One that stored nothing.
    Request,
    #[default]
    Note,
}

/// What would drown the story, and is shown only on request.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Routine {
    Read,
    Event,
    Renewal,
}

/// At this line of the version before, so many lines make way for these.
#[derive(Serialize)]
pub struct Edit(pub usize, pub usize, pub Vec<Text>);

#[derive(Serialize)]
pub struct Request {
    pub verb: Text,
    pub uri: Text,
    pub code: Option<u16>,
    #[serde(skip_serializing_if = "is_default")]
    pub fault: Text,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refuser: Option<Refuser>,
    /// The role that RBAC missed, as YAML.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub role: Vec<Text>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Refuser {
    Rbac,
    Admission,
    Fault,
    Server,
    /// There was no reply.
    Nobody,
}

#[derive(Default, Serialize)]
pub struct Object {
    pub kind: Text,
    pub name: Text,
    /// Those of its owners that are known, its controller first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub owners: Vec<usize>,
    pub state: State,
    #[serde(skip_serializing_if = "is_default")]
    pub why: Text,
    /// Its YAML before the first step that changes it, unless that adds it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub before: Vec<Text>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Ready,
    Finished,
    Progressing,
    Failed,
    Terminating,
    Deleted,
    /// It has no status to judge by.
    #[default]
    Present,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
