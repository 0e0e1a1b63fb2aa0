//! A resource's paths and operations, under upstream's `operationId`s, which generated clients take as names.

use super::{DELETE_OPTIONS, WATCH_EVENT, definition};
use crate::json::ValueExt;
use crate::openapi::{PATCH, group_version_kind, patch_types, root_path, variables};
use crate::schema::{ResourceInfo, SubresourceInfo};
use crate::value::{Map, Value, json};

/// A query parameter's name and type.
type Parameter = (&'static str, &'static str);

const SELECTING: &[Parameter] = &[("fieldSelector", "string"), ("labelSelector", "string")];
const READING: &[Parameter] = &[
    ("allowWatchBookmarks", "boolean"),
    ("continue", "string"),
    ("limit", "integer"),
    ("resourceVersion", "string"),
    ("resourceVersionMatch", "string"),
    ("sendInitialEvents", "boolean"),
    ("timeoutSeconds", "integer"),
    ("watch", "boolean"),
];
const WRITING: &[Parameter] = &[("dryRun", "string"), ("fieldManager", "string"), ("fieldValidation", "string")];
const DELETING: &[Parameter] = &[
    ("dryRun", "string"),
    ("gracePeriodSeconds", "integer"),
    ("orphanDependents", "boolean"),
    ("propagationPolicy", "string"),
];
const LOGGING: &[Parameter] = &[
    ("container", "string"),
    ("follow", "boolean"),
    ("limitBytes", "integer"),
    ("previous", "boolean"),
    ("sinceSeconds", "integer"),
    ("tailLines", "integer"),
    ("timestamps", "boolean"),
];

/// A kind of operation.
#[derive(Clone, Copy)]
struct Action {
    /// As discovery names it.
    verb: &'static str,
    method: &'static str,
    /// Its `x-kubernetes-action`.
    name: &'static str,
    /// The words of its `operationId` before the group's version, after that, and after the kind.
    id: [&'static str; 3],
    parameters: &'static [&'static [Parameter]],
}

const GET: Action = Action { verb: "get", method: "get", name: "get", id: ["read", "", ""], parameters: &[] };
const LIST: Action =
    Action { verb: "list", name: "list", id: ["list", "", ""], parameters: &[SELECTING, READING], ..GET };
const WATCH: Action = Action { verb: "watch", name: "watch", id: ["watch", "", ""], ..LIST };
const WATCH_LIST: Action = Action { name: "watchlist", id: ["watch", "", "List"], ..WATCH };
const CREATE: Action =
    Action { verb: "create", method: "post", name: "post", id: ["create", "", ""], parameters: &[WRITING] };
const UPDATE: Action = Action { verb: "update", method: "put", name: "put", id: ["replace", "", ""], ..CREATE };
const MODIFY: Action = Action {
    verb: "patch",
    method: "patch",
    name: "patch",
    id: ["patch", "", ""],
    parameters: &[WRITING, &[("force", "boolean")]],
};
const DELETE: Action =
    Action { verb: "delete", method: "delete", name: "delete", id: ["delete", "", ""], parameters: &[DELETING] };
const DELETE_COLLECTION: Action = Action {
    verb: "deletecollection",
    name: "deletecollection",
    id: ["delete", "Collection", ""],
    parameters: &[SELECTING, DELETING],
    ..DELETE
};
const GET_LOG: Action = Action { parameters: &[LOGGING], ..GET };
const CONNECT_GET: Action = Action { name: "connect", id: ["connect", "Get", ""], ..GET };
const CONNECT_POST: Action = Action { verb: "create", method: "post", id: ["connect", "Post", ""], ..CONNECT_GET };

/// Adds the paths of one resource to a document's.
pub struct Paths<'a> {
    pub resource: &'a ResourceInfo,
    pub is_custom: bool,
    pub paths: &'a mut Map,
}

/// What the operations on one path are about.
#[derive(Clone, Copy)]
struct Target<'a> {
    /// The path after the resource's plural.
    suffix: &'a str,
    /// How its `operationId`s end.
    title: &'a str,
    is_in_namespace: bool,
    verbs: &'a [String],
    kind: &'a Value,
    /// The schemas of one object and of a list.
    object: &'a Value,
    list: &'a Value,
}

impl Paths<'_> {
    /// `name` and `list` are the definitions of its kind and of the kind of its lists.
    pub fn add_resource(&mut self, name: &str, list: &str) {
        let (resource, object, list) = (self.resource, &definition(name), &definition(list));
        let (verbs, kind) = (&resource.verbs, &group_version_kind(resource));
        let all = Target { suffix: "", title: "", is_in_namespace: resource.namespaced, verbs, kind, object, list };
        self.add(all, &[LIST, WATCH_LIST, CREATE, DELETE_COLLECTION]);
        self.add(Target { suffix: "/{name}", ..all }, &[GET, WATCH, UPDATE, MODIFY, DELETE]);
        if resource.namespaced {
            self.add(Target { title: "ForAllNamespaces", is_in_namespace: false, ..all }, &[LIST, WATCH_LIST]);
        }
    }

    /// `body` is the definition of its kind. One that has none is a connection.
    pub fn add_subresource(&mut self, subresource: &SubresourceInfo, body: Option<&str>) {
        let SubresourceInfo { name, group, version, kind, verbs } = subresource;
        let text = json!({"type": "string"});
        let (object, actions): (_, &[_]) = match body {
            _ if name == "log" => (text, &[GET_LOG]),
            Some(body) => (definition(body), &[GET, CREATE, UPDATE, MODIFY]),
            None => (text, &[CONNECT_GET, CONNECT_POST]),
        };
        let own_kind = json!({"group": group, "version": version, "kind": kind});
        let target = Target {
            suffix: &format!("/{{name}}/{name}"),
            title: &capitalized(name),
            is_in_namespace: self.resource.namespaced,
            verbs,
            kind: &if self.is_custom { group_version_kind(self.resource) } else { own_kind },
            object: &object,
            list: &Value::Null,
        };
        self.add(target, actions);
    }

    fn add(&mut self, target: Target<'_>, actions: &[Action]) {
        for action in actions.iter().filter(|action| target.verbs.iter().any(|verb| verb == action.verb)) {
            let watch = match action.verb {
                // Upstream describes these old paths only for built-in resources.
                "watch" if self.is_custom => continue,
                "watch" => "watch/",
                _ => "",
            };
            let scope = if target.is_in_namespace { "namespaces/{namespace}/" } else { "" };
            let path = format!("{}/{watch}{scope}{}{}", root_path(self.resource), self.resource.plural, target.suffix);
            let variables =
                variables(&path).map(|name| json!({"name": name, "in": "path", "required": true, "type": "string"}));
            let item = json!({"parameters": variables.chain([in_query(&("pretty", "string"))]).collect::<Value>()});
            let operation = self.operation(target, action);
            let known = self.paths.entry(&path);
            if known.is_null() {
                *known = item;
            }
            known.set(action.method, operation);
        }
    }

    fn operation(&self, target: Target<'_>, action: &Action) -> Value {
        let ResourceInfo { group, version, kind, .. } = self.resource;
        let group = if group.is_empty() { "core" } else { group.strip_suffix(".k8s.io").unwrap_or(group) };
        let (first, rest) = group.split_once('.').unwrap_or((group, ""));
        let group: String = [first.to_owned()].into_iter().chain(rest.split('.').map(capitalized)).collect();
        let ([verb, before, after], scope) = (action.id, if target.is_in_namespace { "Namespaced" } else { "" });
        let id = [verb, &capitalized(&group), &capitalized(version), before, scope, kind, after, target.title];

        let body =
            |schema, required| Some(json!({"name": "body", "in": "body", "required": required, "schema": schema}));
        // A deletion answers with the object or with a Status, depending on the kind and on finalizers.
        let (body, answer) = match action.name {
            "post" | "put" => (body(target.object.clone(), true), Some(target.object.clone())),
            "patch" => (body(definition(PATCH), true), Some(target.object.clone())),
            "delete" | "deletecollection" => (body(definition(DELETE_OPTIONS), false), None),
            "list" => (None, Some(target.list.clone())),
            "watch" | "watchlist" => (None, Some(definition(WATCH_EVENT))),
            _ => (None, Some(target.object.clone())),
        };
        let (code, description) = if action.name == "post" { ("201", "Created") } else { ("200", "OK") };
        let mut response = json!({"description": description});
        answer.into_iter().for_each(|schema| response.set("schema", schema));
        let options = action.parameters.iter().copied().flatten().map(in_query);
        json!({
            "operationId": id.concat(),
            "tags": [format!("{group}_{version}")],
            "schemes": ["https"],
            "consumes": if action.name == "patch" { patch_types(self.is_custom) } else { &["*/*"] },
            "produces": [if target.object["type"] == "string" { "*/*" } else { "application/json" }],
            "parameters": body.into_iter().chain(options).collect::<Value>(),
            "responses": {code: response, "401": {"description": "Unauthorized"}},
            "x-kubernetes-action": action.name,
            "x-kubernetes-group-version-kind": target.kind,
        })
    }
}

fn in_query((name, ty): &Parameter) -> Value {
    json!({"name": name, "in": "query", "type": ty})
}

fn capitalized(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}
