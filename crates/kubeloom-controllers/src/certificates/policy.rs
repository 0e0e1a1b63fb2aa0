//! What each built-in signer will sign. The checks come in upstream's order, since a request is told its first fault.

use kubeloom_kinds::CertificateRequest;

const SIGNATURE: &str = "digital signature";
const ENCIPHERMENT: &str = "key encipherment";
const CLIENT_AUTH: &str = "client auth";
const SERVER_AUTH: &str = "server auth";

/// Upstream's fourth, `kubernetes.io/legacy-unknown`, is refused by validation, so no request can name it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Signer {
    Client,
    KubeletClient,
    KubeletServing,
}

impl Signer {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "kubernetes.io/kube-apiserver-client" => Some(Self::Client),
            "kubernetes.io/kube-apiserver-client-kubelet" => Some(Self::KubeletClient),
            "kubernetes.io/kubelet-serving" => Some(Self::KubeletServing),
            _ => None,
        }
    }

    /// Fails with the message of the `Failed` condition.
    pub fn check(self, request: &CertificateRequest, usages: &[String]) -> Result<(), String> {
        let names = &request.alt_names;
        match self {
            Self::Client => client_usages(usages),
            Self::KubeletClient => {
                in_nodes_group(request)?;
                none_of("DNS", &names.dns)?;
                none_of("Email", &names.emails)?;
                none_of("IP", &names.ips)?;
                none_of("URI", &names.uris)?;
                named_as_node(request)?;
                kubelet_usages(usages, [CLIENT_AUTH, SIGNATURE, ENCIPHERMENT])
            }
            Self::KubeletServing => {
                in_nodes_group(request)?;
                require(!names.dns.is_empty() || !names.ips.is_empty(), "DNS or IP subjectAltName is required")?;
                none_of("Email", &names.emails)?;
                none_of("URI", &names.uris)?;
                kubelet_usages(usages, [SIGNATURE, ENCIPHERMENT, SERVER_AUTH])?;
                named_as_node(request)
            }
        }
    }
}

fn client_usages(usages: &[String]) -> Result<(), String> {
    if let Some(usage) = usages.iter().find(|usage| ![CLIENT_AUTH, SIGNATURE, ENCIPHERMENT].contains(&usage.as_str())) {
        return Err(format!("invalid usage for client certificate: {usage}"));
    }
    let is_client = usages.iter().any(|usage| usage == CLIENT_AUTH);
    require(is_client, format!("missing required usage for client certificate: {CLIENT_AUTH}"))
}

/// Exactly the `expected`, though encipherment may be left out, as only an RSA key can do it.
fn kubelet_usages(usages: &[String], expected: [&str; 3]) -> Result<(), String> {
    let is_complete = expected.iter().all(|it| *it == ENCIPHERMENT || usages.iter().any(|usage| usage == it));
    let has_no_other = usages.iter().all(|usage| expected.contains(&usage.as_str()));
    require(is_complete && has_no_other, format!("usages did not match [{}]", expected.join(" ")))
}

fn in_nodes_group(request: &CertificateRequest) -> Result<(), String> {
    require(request.organizations() == ["system:nodes"], "subject organization is not system:nodes")
}

fn named_as_node(request: &CertificateRequest) -> Result<(), String> {
    require(request.common_name().starts_with("system:node:"), "subject common name does not begin with system:node:")
}

fn none_of<T>(kind: &str, names: &[T]) -> Result<(), String> {
    require(names.is_empty(), format!("{kind} subjectAltNames are not allowed"))
}

fn require(holds: bool, fault: impl Into<String>) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault.into()) }
}
