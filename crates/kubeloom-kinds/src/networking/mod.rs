//! The `networking.k8s.io` group.

mod ingress;
mod ingress_class;
mod ip_address;
mod network_policy;
mod service_cidr;

pub use ingress::{INGRESS_CLASS_ANNOTATION, Ingress};
pub use ingress_class::IngressClass;
pub use ip_address::IpAddress;
pub use network_policy::NetworkPolicy;
pub use service_cidr::ServiceCidr;

use kubeloom_api::names::{dns_subdomain, path_segment};

use super::Field;

/// Checks a reference to an object by its group, kind and name.
fn validate_reference(reference: Field<'_>) {
    reference.at("apiGroup").format_if_given(dns_subdomain);
    reference.at("kind").required_format(path_segment);
    reference.at("name").required_format(path_segment);
}
