//! The `clientConfig` of an admission or a conversion webhook, and the `service` of an APIService.

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::dns_subdomain;
use kubeloom_api::value::Value;

use crate::Field;

/// A URL parser would repair or refuse as a whole what upstream names part by part.
pub fn url(url: Field<'_>) {
    const FORM: &str = "desired format: https://host[/path]";
    let (rest, fragment) = url.text().split_once('#').unwrap_or((url.text(), ""));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (scheme, rest) = rest.split_once(':').unwrap_or(("", rest));
    let authority = rest.strip_prefix("//").and_then(|rest| rest.split('/').next()).unwrap_or_default();
    if !scheme.eq_ignore_ascii_case("https") {
        url.invalid_as(scheme, format_args!("'https' is the only allowed URL scheme; {FORM}"));
    }
    if authority.is_empty() || authority.ends_with('@') {
        url.invalid_as("", format_args!("host must be specified; {FORM}"));
    }
    if let Some((user, _)) = authority.rsplit_once('@') {
        url.invalid_as(user, "user information is not permitted in the URL");
    }
    for (part, what) in [(fragment, "fragments"), (query, "query parameters")] {
        if !part.is_empty() {
            url.invalid_as(part, format_args!("{what} are not permitted in the URL"));
        }
    }
}

/// The `path` of a `service`.
pub fn path(path: Field<'_>) {
    if matches!(path.text(), "" | "/") {
        return;
    }
    if !path.text().starts_with('/') {
        path.invalid("must start with a '/'");
    }
    let steps = &path.text()[path.text().ceil_char_boundary(1)..];
    for (index, step) in steps.strip_suffix('/').unwrap_or(steps).split('/').enumerate() {
        match step {
            "" => path.invalid(format_args!("segment[{index}] may not be empty")),
            _ => dns_subdomain(step).iter().for_each(|why| path.invalid(format_args!("segment[{index}]: {why}"))),
        }
    }
}

/// Gives the `service` in `holder`, if there is one, the port of HTTPS.
pub fn default_port(holder: &mut Value) {
    if let Some(service) = holder.get_mut("service") {
        service.set_if_null("port", 443);
    }
}

/// The port of a service that the API server is to call.
pub fn validate_port(port: Field<'_>) {
    if !(1..=65535).contains(&port.int()) {
        port.invalid("port is not valid: must be between 1 and 65535, inclusive");
    }
}
