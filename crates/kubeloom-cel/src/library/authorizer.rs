//! Asking the authorizer: `authorizer.group('apps').resource('deployments').check('create').allowed()`.

use std::sync::Arc;

use kubeloom_api::names::{dns_label, dns_subdomain};

use super::arguments::argument;
use super::{Arguments, BOOL, Library, Price, Run, STRING};
use crate::meter::Failure;
use crate::types::Type;
use crate::value::{AUTHORIZER, Check, DECISION, Decision, GROUP_CHECK, Outcome, PATH_CHECK, RESOURCE_CHECK, Value};

/// So that one expression can afford two checks.
const CHECK_COST: u64 = 350_000;

pub fn declare(library: &mut Library) {
    let steps: [(_, _, _, Run); 8] = [
        ("path", AUTHORIZER, PATH_CHECK, |call| required(call).and(narrow(call, PATH_CHECK, |check| &mut check.path))),
        ("group", AUTHORIZER, GROUP_CHECK, |call| narrow(call, GROUP_CHECK, |check| &mut check.group)),
        ("resource", GROUP_CHECK, RESOURCE_CHECK, |call| {
            required(call).and(narrow(call, RESOURCE_CHECK, |check| &mut check.resource))
        }),
        ("subresource", RESOURCE_CHECK, RESOURCE_CHECK, |call| {
            narrow(call, RESOURCE_CHECK, |check| &mut check.subresource)
        }),
        ("namespace", RESOURCE_CHECK, RESOURCE_CHECK, |call| {
            narrow(call, RESOURCE_CHECK, |check| &mut check.namespace)
        }),
        ("name", RESOURCE_CHECK, RESOURCE_CHECK, |call| narrow(call, RESOURCE_CHECK, |check| &mut check.name)),
        ("fieldSelector", RESOURCE_CHECK, RESOURCE_CHECK, |call| {
            narrow(call, RESOURCE_CHECK, |check| &mut check.field_selector)
        }),
        ("labelSelector", RESOURCE_CHECK, RESOURCE_CHECK, |call| {
            narrow(call, RESOURCE_CHECK, |check| &mut check.label_selector)
        }),
    ];
    for (name, from, to, run) in steps {
        let price = if name.ends_with("Selector") { Price::Selector } else { Price::Flat(1) };
        library.method(name, [Type::opaque(from), STRING], Type::opaque(to), run).priced(price);
    }
    library.method(
        "serviceAccount",
        [Type::opaque(AUTHORIZER), STRING, STRING],
        Type::opaque(AUTHORIZER),
        service_account,
    );
    for complete in [PATH_CHECK, RESOURCE_CHECK] {
        library
            .method("check", [Type::opaque(complete), STRING], Type::opaque(DECISION), check)
            .priced(Price::Flat(CHECK_COST));
    }
    const OWN: [Type; 1] = [Type::opaque(DECISION)];
    library.method("allowed", OWN, BOOL, |call| Ok(Value::Bool(decision(call)?.allowed)));
    library.method("reason", OWN, STRING, |call| Value::text(&decision(call)?.reason, call.meter));
    library.method("errored", OWN, BOOL, |call| Ok(Value::Bool(decision(call)?.error.is_some())));
    library.method("error", OWN, STRING, |call| {
        Value::text(decision(call)?.error.as_deref().unwrap_or_default(), call.meter)
    });
}

fn decision<'c>(call: &Arguments<'c, '_>) -> Result<&'c Decision, Failure> {
    argument!(call, 0, Value::Decision(decision) => &**decision)
}

fn required(call: &Arguments<'_, '_>) -> Result<(), Failure> {
    if call.text(1)?.trim().is_empty() {
        Err(Failure::Error(format!("{} must not be empty", call.name)))
    } else {
        Ok(())
    }
}

/// A copy of the receiver, with the argument in one of its fields.
fn with(call: &Arguments<'_, '_>, field: fn(&mut Check) -> &mut String) -> Result<Check, Failure> {
    let mut check = argument!(call, 0, Value::Check(_, check) => Check::clone(check))?;
    call.text(1)?.clone_into(field(&mut check));
    let Check { path, group, resource, subresource, namespace, name, field_selector, label_selector, .. } = &check;
    let fields = [path, group, resource, subresource, namespace, name, field_selector, label_selector];
    call.meter.build(fields.map(String::len).iter().sum()).map(|()| check)
}

fn narrow<'a>(call: &Arguments<'_, 'a>, ty: &'static str, field: fn(&mut Check) -> &mut String) -> Outcome<'a> {
    Ok(Value::Check(ty, Arc::new(with(call, field)?)))
}

fn service_account<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let (namespace, name) = (call.text(1)?, call.text(2)?);
    if !dns_subdomain(name).is_empty() {
        return Err(Failure::new("Invalid service account name"));
    } else if !dns_label(namespace).is_empty() {
        return Err(Failure::new("Invalid service account namespace"));
    }
    let service_account = Some((namespace.to_owned(), name.to_owned()));
    Ok(Value::Check(AUTHORIZER, Arc::new(Check { service_account, ..Check::default() })))
}

fn check<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let authorizer = call.authorizer.ok_or_else(Failure::no_overload)?;
    Ok(Value::Decision(Arc::new(authorizer.authorize(&with(call, |check| &mut check.verb)?))))
}
