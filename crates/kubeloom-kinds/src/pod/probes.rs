//! Probes and lifecycle hooks.

use kubeloom_api::json::ValueExt;

use crate::Field;
use crate::formats::broken;

pub fn validate(container: Field<'_>, grace_period: i64) {
    for hook in ["lifecycle.postStart", "lifecycle.preStop"].into_iter().filter_map(|hook| container.given(hook)) {
        handler(hook, grace_period);
    }
    for name in ["livenessProbe", "readinessProbe", "startupProbe"] {
        let Some(probe) = container.given(name) else { continue };
        handler(probe, grace_period);
        for field in ["initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold"]
        {
            probe.at(field).non_negative();
        }
        let grace = probe.given("terminationGracePeriodSeconds");
        if let Some(grace) = grace.filter(|grace| grace.int() <= 0) {
            grace.invalid("must be greater than 0");
        }
        match (name, grace) {
            ("readinessProbe", Some(grace)) => grace.invalid("must not be set for readinessProbes"),
            ("readinessProbe", None) => {}
            _ if probe["successThreshold"] != 1 => probe.at("successThreshold").invalid("must be 1"),
            _ => {}
        }
    }
}

fn handler(handler: Field<'_>, grace_period: i64) {
    match handler
        .exclusive(&["exec", "httpGet", "tcpSocket", "grpc", "sleep"], "may not specify more than 1 handler type")
    {
        None => handler.missing("must specify a handler type"),
        Some(("exec", exec)) => _ = exec.at("command").required(),
        Some(("httpGet", get)) => {
            get.at("port").port_number_or_name();
            get.at("scheme").one_of(&["HTTP", "HTTPS"]);
            let headers = get.at("httpHeaders");
            headers.items().iter().for_each(|header| headers.format_of(header["name"].text(), header_name));
        }
        Some(("sleep", sleep)) => {
            let seconds = sleep["seconds"].int();
            if !(0..=grace_period).contains(&seconds) {
                let why = format!("must be non-negative and less than terminationGracePeriodSeconds ({grace_period})");
                sleep.invalid_as(seconds, why);
            }
        }
        Some((_, socket)) => socket.at("port").port_number_or_name(),
    }
}

fn header_name(name: &str) -> Vec<String> {
    broken([(
        name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-'),
        "a valid HTTP header must consist of alphanumeric characters or '-' (e.g. 'X-Header-Name', regex used for \
         validation is '[-A-Za-z0-9]+')",
    )])
}
