//! Pods, and what runs them.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::EnvVar;
use kubeloom_api::json::ValueExt;
use kubeloom_api::names::config_key;
use serde_json::json;

use super::{built, invalid, object};
use crate::build::{self, Container};
use crate::{Object, Result};

/// A Deployment with a container for each image, named after it. The port and the command are the first one's.
pub fn deployment(name: &str, images: &[String], replicas: i32, port: Option<u16>, command: &[String]) -> Object {
    let mut deployment = build::deployment(name).selector("app", name).replicas(replicas);
    for (index, image) in images.iter().enumerate() {
        let steps = |c: Container| if index == 0 { listening(c, port).command(command) } else { c };
        deployment = deployment.container(container_name(image), image, steps);
    }
    built(deployment)
}

/// A Job with one container.
pub fn job(name: &str, image: &str, command: &[String]) -> Object {
    built(build::job(name).container(name, image, |c| c.command(command)))
}

/// A Job from the template of a stored CronJob, which owns it.
pub fn job_from(name: &str, cron_job: &Object) -> Result<Object> {
    if (cron_job.api_version(), cron_job.kind()) != ("batch/v1", "CronJob") {
        return Err(invalid(format!("a Job can be made from a CronJob, not from a {}", cron_job.kind())));
    }
    let template = cron_job.at("spec.jobTemplate");
    let mut annotations = template.at("metadata.annotations").clone();
    annotations.set_default("cronjob.kubernetes.io/instantiate", "manual");
    let (cron_name, uid) = (cron_job.name(), cron_job.at("metadata.uid"));
    let owner = json!({"apiVersion": "batch/v1", "kind": "CronJob", "name": cron_name, "uid": uid, "controller": true});
    let labels = template.at("metadata.labels");
    let metadata = json!({"labels": labels, "annotations": annotations, "ownerReferences": [owner]});
    Ok(object("batch/v1", "Job", name, json!({"metadata": metadata, "spec": template["spec"]})))
}

/// A CronJob with one container.
pub fn cron_job(name: &str, schedule: &str, image: &str, command: &[String], restart_policy: &str) -> Object {
    let cron_job = build::cron_job(name, schedule)
        .container(name, image, |c| c.command(command))
        .with_spec(|spec| spec.job_template.metadata.get_or_insert_default().name = Some(name.into()))
        .with_pod(|pod| pod.restart_policy = Some(restart_policy.into()));
    built(cron_job)
}

/// A Service with a pod's name that leads to one of its ports.
pub fn service_for(pod: &Object, port: u16) -> Object {
    let labels = pod.at("metadata.labels").entries().map(|(key, value)| (key.into(), value.text().into()));
    built(build::service(pod.name()).port(port, port).with_spec(|spec| spec.selector = Some(labels.collect())))
}

/// The settings of a pod with one container. Each but the image may stay empty.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Pod {
    /// The container's image.
    pub image: String,
    /// When the image is pulled.
    pub image_pull_policy: Option<String>,
    /// What replaces the image's entry point.
    pub command: Vec<String>,
    /// What replaces the image's arguments.
    pub args: Vec<String>,
    /// Names and values of variables.
    pub env: Vec<(String, String)>,
    /// The port that it listens on.
    pub port: Option<u16>,
    /// Whether it has the host's privileges.
    pub privileged: bool,
    /// `Always` by default.
    pub restart_policy: Option<String>,
    /// `run=NAME` by default.
    pub labels: BTreeMap<String, String>,
    /// The pod's annotations.
    pub annotations: BTreeMap<String, String>,
}

impl Pod {
    /// The pod. It fails if the image is not a reference to one, or a variable's name is malformed.
    pub fn named(&self, name: &str) -> Result<Object> {
        check_image(&self.image)?;
        self.env.iter().try_for_each(|(name, _)| check_variable_name(name))?;
        let pod = self.annotations.iter().fold(build::pod(name), |pod, (key, value)| pod.annotation(key, value));
        let pod = if self.labels.is_empty() { pod.label("run", name) } else { pod.labels(&self.labels) };
        Ok(built(pod.container(name, &self.image, |c| self.container(c)).with_pod(|spec| {
            spec.restart_policy = Some(self.restart_policy.as_deref().unwrap_or("Always").into());
            spec.dns_policy = Some("ClusterFirst".into());
        })))
    }

    fn container(&self, container: Container) -> Container {
        let variable = |(name, value)| EnvVar { name, value: Some(value), ..Default::default() };
        listening(container, self.port).command(&self.command).args(&self.args).with(|it| {
            // Unlike the builder's `env`, kubectl keeps a name that is given twice.
            it.env = Some(self.env.iter().cloned().map(variable).collect());
            it.image_pull_policy.clone_from(&self.image_pull_policy);
            if self.privileged {
                it.security_context.get_or_insert_default().privileged = Some(true);
            }
        })
    }
}

/// Refuses a name that kubectl would not give to an environment variable. Servers allow more from 1.32 on.
pub fn check_variable_name(name: &str) -> Result<()> {
    if config_key(name).is_empty() && !name.starts_with(char::is_numeric) {
        return Ok(());
    }
    Err(invalid(format!("{name:?} cannot be a variable's name"))
        .with_hint("use letters, digits, _, - and ., and start with no digit"))
}

fn listening(container: Container, port: Option<u16>) -> Container {
    port.into_iter().fold(container, Container::port)
}

/// A name that had to be changed gets a random end, so that `a.b` and `a_b` do not collide.
fn container_name(image: &str) -> String {
    let name = image.rsplit('/').next().and_then(|last| last.split([':', '@']).next()).unwrap_or(image);
    if !name.contains(['_', '.']) {
        return name.into();
    }
    let suffix: String = std::iter::repeat_with(fastrand::lowercase).take(5).collect();
    format!("{}-{suffix}", name.replace(['_', '.'], "-"))
}

pub(crate) fn check_image(image: &str) -> Result<()> {
    if is_image_reference(image) {
        return Ok(());
    }
    Err(invalid(format!("{image:?} is not an image"))
        .with_hint("write [REGISTRY/]NAME[:TAG][@DIGEST], with the name in lower case"))
}

fn is_image_reference(image: &str) -> bool {
    let made_of = |text: &str, signs: &str| {
        !text.is_empty() && text.chars().all(|letter| letter.is_ascii_alphanumeric() || signs.contains(letter))
    };
    let is_name = |part: &str| {
        made_of(part, "._-") && part.trim_matches(['.', '_', '-']) == part && part.to_ascii_lowercase() == part
    };
    let (image, digest) = image.split_once('@').map_or((image, None), |(image, digest)| (image, Some(digest)));
    let path = match image.split_once('/') {
        Some((registry, path)) if made_of(registry, ".-:[]") => path,
        _ => image,
    };
    let (path, tag) = path.split_once(':').unwrap_or((path, "latest"));
    let is_tag = made_of(tag, "._-") && !tag.starts_with(['.', '-']) && tag.len() <= 128;
    let is_digest = |(algorithm, sum): (&str, &str)| {
        made_of(algorithm, "+._-") && sum.len() >= 32 && sum.bytes().all(|digit| digit.is_ascii_hexdigit())
    };
    path.split('/').all(is_name) && is_tag && digest.is_none_or(|digest| digest.split_once(':').is_some_and(is_digest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_container_is_named_after_its_image() {
        assert_eq!(container_name("example.test:5000/team/web:1"), "web");
        assert_eq!(container_name("web@sha256:abc"), "web");
        assert!(container_name("my_web.app").starts_with("my-web-app-"));
    }

    #[test]
    fn image_references_are_told_from_other_text() {
        for image in ["web", "Example.test:5000/a/b_c:V1.0", &format!("web:1@sha256:{}", "0a".repeat(32))] {
            assert!(is_image_reference(image), "{image}");
        }
        for text in
            ["", "Web", "web:", "a//b", "two words", "https://example.test/web", "web@", "web@sha256:abc", "web:-1"]
        {
            assert!(!is_image_reference(text), "{text}");
        }
    }
}
