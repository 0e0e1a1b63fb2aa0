//! Asks the server who the client is, and what it may do.

use std::collections::HashMap;

use k8s_openapi::api::authentication::v1::SelfSubjectReview;
use k8s_openapi::api::authorization::v1::{SelfSubjectAccessReview, SelfSubjectRulesReview};
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Qualified;
use serde_json::{Value, json};

use crate::{Client, Kind, Object, Result};

/// Something that a user might do.
#[derive(Clone, Debug)]
#[must_use]
pub struct Action(Value);

impl Action {
    /// A verb on every object of a resource, in all namespaces. Any part may be `*`.
    pub fn on(verb: &str, group: &str, resource: &str) -> Self {
        Self(json!({"resourceAttributes": {"verb": verb, "group": group, "resource": resource}}))
    }

    /// A request to a path that is no resource, such as `get` of `/healthz`.
    pub fn on_path(verb: &str, path: &str) -> Self {
        Self(json!({"nonResourceAttributes": {"verb": verb, "path": path}}))
    }

    /// Only in this namespace.
    pub fn within(self, namespace: &str) -> Self {
        self.with("namespace", namespace)
    }

    /// Only on the object with this name.
    pub fn named(self, name: &str) -> Self {
        self.with("name", name)
    }

    /// On a subresource, such as `log`.
    pub fn subresource(self, name: &str) -> Self {
        self.with("subresource", name)
    }

    fn with(mut self, attribute: &str, value: &str) -> Self {
        self.0.field("resourceAttributes").set(attribute, value);
        self
    }
}

/// The server's word on an [`Action`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// Whether it is allowed.
    pub allowed: bool,
    /// The authorizer's reason and its trouble in deciding, as far as it gave them.
    pub reasons: Vec<String>,
}

/// What a user may do in one namespace.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Permissions {
    /// The rules, each in the form of a role's.
    pub rules: Vec<Value>,
    /// Why more may be allowed than the rules say, if the server could not list everything.
    pub incomplete: Option<String>,
}

/// The verbs that rules allow on one resource, object or path.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Permission {
    /// The verbs.
    pub verbs: Vec<String>,
    /// The resource's group.
    pub group: String,
    /// The resource, with its subresource if it has one; empty for a path.
    pub resource: String,
    /// The one object; empty for all.
    pub name: String,
    /// The path; empty for a resource.
    pub path: String,
}

impl Permission {
    /// Splits rules by what they cover, in kubectl's order. As there, the verbs of one path are not gathered.
    pub fn in_rules(rules: &[Value]) -> Vec<Self> {
        let (mut paths, mut resources) = (Vec::new(), HashMap::<_, Vec<String>>::new());
        for rule in rules {
            let words = |field: &str| rule[field].items().iter().map(Value::text);
            for verb in words("verbs") {
                let on_path = |path: &str| Self { verbs: vec![verb.into()], path: path.into(), ..Self::default() };
                paths.extend(words("nonResourceURLs").map(on_path));
                for (group, resource) in words("apiGroups").flat_map(|it| words("resources").map(move |of| (it, of))) {
                    for name in words("resourceNames").chain(rule["resourceNames"].is_blank().then_some("")) {
                        let verbs = resources.entry([group, resource, name]).or_default();
                        verbs.extend(verbs.iter().all(|known| known != verb).then(|| verb.into()));
                    }
                }
            }
        }
        let resources = resources.into_iter().map(|(key, verbs)| {
            let [group, resource, name] = key.map(str::to_owned);
            Self { verbs, group, resource, name, path: String::new() }
        });
        let mut all: Vec<_> = resources.chain(paths).collect();
        all.sort_by_cached_key(|it| {
            [&it.verbs.join(" "), &it.group, &it.resource, &it.name, &it.path].map(|it| format!("{it}]"))
        });
        all
    }

    /// Its row in kubectl's table: the resource, the path, the name and the verbs.
    pub fn cells(&self) -> [String; 4] {
        let (name, subresource) = self.resource.split_at(self.resource.find('/').unwrap_or(self.resource.len()));
        let [path, object, verbs] = [&self.path, &self.name, &self.verbs.join(" ")].map(|cell| format!("[{cell}]"));
        [format!("{}{subresource}", Qualified { name, group: &self.group }), path, object, verbs]
    }
}

impl Client {
    /// Asks whether this client may do something.
    ///
    /// ```no_run
    /// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
    /// let verdict = client.can(kubeloom::access::Action::on("create", "batch", "jobs").within("etl")).await?;
    /// println!("{}", verdict.allowed);
    /// # Ok(()) }
    /// ```
    pub async fn can(&self, action: Action) -> Result<Verdict> {
        let review = self.review::<SelfSubjectAccessReview>(json!({"spec": action.0})).await?;
        let status = &review["status"];
        let reasons = ["reason", "evaluationError"].map(|field| status[field].text().to_owned());
        Ok(Verdict {
            allowed: status["allowed"].flag(),
            reasons: reasons.into_iter().filter(|reason| !reason.is_empty()).collect(),
        })
    }

    /// Lists what this client may do in a namespace.
    pub async fn permissions(&self, namespace: &str) -> Result<Permissions> {
        let review = self.review::<SelfSubjectRulesReview>(json!({"spec": {"namespace": namespace}})).await?;
        let status = &review["status"];
        Ok(Permissions {
            rules: [status["resourceRules"].items(), status["nonResourceRules"].items()].concat(),
            incomplete: status["incomplete"].flag().then(|| status["evaluationError"].text().into()),
        })
    }

    /// The SelfSubjectReview whose `status.userInfo` says who the server takes this client for.
    pub async fn who_am_i(&self) -> Result<Object> {
        self.review::<SelfSubjectReview>(json!({})).await
    }

    async fn review<K>(&self, question: Value) -> Result<Object>
    where
        K: Kind + kube::Resource<DynamicType = (), Scope: 'static>,
    {
        self.resources::<K>().untyped().create(&question.into()).await
    }
}
