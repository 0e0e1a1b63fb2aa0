//! Ingresses.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::{Value, json};

use super::{invalid, number_or_name, object};
use crate::{Object, Result};

/// The settings of an Ingress. It needs a rule or a default backend.
///
/// ```
/// let mut settings = kubeloom::generate::Ingress::default();
/// settings.rules = vec!["shop.test/api*=api:8080,tls=shop-cert".into()];
/// let ingress = settings.named("shop")?;
/// assert_eq!(ingress["spec"]["rules"][0]["http"]["paths"][0]["pathType"], "Prefix");
/// # Ok::<(), kubeloom::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Ingress {
    /// Each `[HOST]/PATH=SERVICE:PORT[,tls[=SECRET]]`. A path that ends in `*` is a prefix, and any other is exact.
    /// Of a host's rules with `tls`, the first names its Secret.
    pub rules: Vec<String>,
    /// The `SERVICE:PORT` for requests that match no rule.
    pub default_backend: Option<String>,
    /// The name of its IngressClass.
    pub class: Option<String>,
    /// Its annotations.
    pub annotations: BTreeMap<String, String>,
}

struct Rule<'a> {
    host: &'a str,
    path: Value,
    /// Empty for the controller's default certificate.
    tls_secret: Option<&'a str>,
}

impl Ingress {
    /// The Ingress, with the paths gathered by host and the hosts by Secret.
    pub fn named(&self, name: &str) -> Result<Object> {
        if self.rules.is_empty() && self.default_backend.is_none() {
            return Err(invalid("an Ingress needs a rule or a default backend"));
        }
        let rules = self.rules.iter().map(|text| {
            Rule::parse(text).ok_or_else(|| {
                invalid(format!("{text:?} is not a rule")).with_hint("write [HOST]/PATH=SERVICE:PORT[,tls[=SECRET]]")
            })
        });
        let rules = rules.collect::<Result<Vec<_>>>()?;
        let default_backend = self.default_backend.as_deref().map(|text| match *text.split(':').collect::<Vec<_>>() {
            [service, port] => Ok(backend(service, port)),
            _ => Err(invalid(format!("the default backend {text:?} is not SERVICE:PORT"))),
        });
        let hosts = gathered(rules.iter().map(|rule| (rule.host, &rule.path)));
        let hosts = hosts.iter().map(|(host, paths)| json!({"host": host, "http": {"paths": paths}}));
        let spec = json!({
            "ingressClassName": self.class,
            "defaultBackend": default_backend.transpose()?,
            "rules": hosts.collect::<Value>(),
            "tls": tls(&rules),
        });
        let fields = json!({"metadata": {"annotations": self.annotations}, "spec": spec});
        Ok(object("networking.k8s.io/v1", "Ingress", name, fields))
    }
}

impl<'a> Rule<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (route, options) = text.split_once(',').map_or((text, None), |(route, rest)| (route, Some(rest)));
        let (host, route) = route.split_at(route.find('/')?);
        let (path, target) = route.split_once('=')?;
        let (service, port) = target.split_once(':')?;
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '-');
        let is_sound = host.chars().all(|letter| is_plain(letter) || matches!(letter, '*' | '.'))
            && !service.is_empty()
            && service.chars().all(is_plain)
            && port.starts_with(is_plain)
            // kubectl would silently leave out the rest of the port, or TLS.
            && !port.contains(':')
            && options.is_none_or(|options| !options.contains(','));
        let (path, path_type) = path.strip_suffix('*').map_or((path, "Exact"), |prefix| (prefix, "Prefix"));
        is_sound.then(|| Self {
            host,
            path: json!({"path": path, "pathType": path_type, "backend": backend(service, port)}),
            tls_secret: options.map(|tls| tls.split('=').nth(1).unwrap_or_default()),
        })
    }
}

fn backend(service: &str, port: &str) -> Value {
    let port = number_or_name(port);
    json!({"service": {"name": service, "port": {(if port.is_number() { "number" } else { "name" }): port}}})
}

fn tls(rules: &[Rule]) -> Value {
    let mut seen = HashSet::new();
    let secured = rules.iter().filter_map(|rule| Some((rule.tls_secret?, rule.host)));
    let secrets = gathered(secured.filter(|&(_, host)| seen.insert(host)));
    let entry = |(secret, hosts): (&str, Vec<&str>)| {
        // A rule for any host gives a Secret with no hosts. After other hosts it is the server's to refuse.
        let hosts = hosts.strip_prefix(&[""]).unwrap_or(&hosts);
        (!secret.is_empty() || !hosts.is_empty()).then(|| json!({"hosts": hosts, "secretName": secret}))
    };
    secrets.into_iter().filter_map(entry).collect()
}

/// The values of each key, in the order in which the keys first appear.
fn gathered<'a, T>(pairs: impl Iterator<Item = (&'a str, T)>) -> Vec<(&'a str, Vec<T>)> {
    let mut groups = HashMap::<_, (usize, Vec<T>)>::new();
    for (place, (key, value)) in pairs.enumerate() {
        groups.entry(key).or_insert((place, Vec::new())).1.push(value);
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, (first, _))| *first);
    groups.into_iter().map(|(key, (_, values))| (key, values)).collect()
}
