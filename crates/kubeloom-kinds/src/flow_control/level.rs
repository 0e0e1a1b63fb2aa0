//! PriorityLevelConfiguration.

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;

use super::{EXEMPT, TRAITS};
use crate::strategy::Write;
use crate::{Column, Field, Strategy, Traits};

const QUEUING_DEFAULTS: [(&str, i64); 3] = [("queues", 64), ("handSize", 8), ("queueLengthLimit", 50)];
const MAX_QUEUES: i64 = 10_000_000;
/// A flow's queues are dealt from a hash of this many bits.
const HASH_BITS: f64 = 60.0;

pub struct PriorityLevel;

impl Strategy for PriorityLevel {
    fn traits(&self) -> Traits {
        TRAITS
    }

    fn set_defaults(&self, object: &mut Value) {
        for (part, shares) in [("limited", 30), ("exempt", 0)] {
            if let Some(part) = object.field("spec").get_mut(part) {
                part.set_if_null("nominalConcurrencyShares", shares);
                part.set_if_null("lendablePercent", 0);
            }
        }
        if let Some(queuing) = object.at_mut("spec.limited.limitResponse.queuing") {
            for (field, default) in QUEUING_DEFAULTS {
                if queuing[field].int() == 0 {
                    queuing.set(field, default);
                }
            }
        }
    }

    fn validate(&self, object: Field<'_>, _: &Write<'_>) {
        let [kind, limited, exempt] = ["spec.type", "spec.limited", "spec.exempt"].map(|field| object.at(field));
        if (object["metadata"]["name"] == EXEMPT) != (kind.text() == "Exempt") {
            kind.invalid("must be 'Exempt' if and only if `name` is 'exempt'");
        }
        match kind.text() {
            "Exempt" => {
                limited.absent("must be nil if the type is not Limited");
                shares(exempt);
            }
            "Limited" => {
                exempt.absent("must be nil if the type is Limited");
                if limited.is_null() {
                    return limited.missing("must not be empty when type is Limited");
                }
                shares(limited);
                response(limited.at("limitResponse"));
            }
            _ => kind.unsupported(&["Exempt", "Limited"]),
        }
    }

    fn columns(&self) -> Vec<Column> {
        let figure = |name, path: &'static str| {
            Column::count(name, move |object| {
                object["spec"]["limited"].at(path).as_i64().map_or("<none>".into(), Value::from)
            })
        };
        vec![
            Column::name(),
            Column::text("Type", "spec.type"),
            figure("NominalConcurrencyShares", "nominalConcurrencyShares"),
            figure("Queues", "limitResponse.queuing.queues"),
            figure("HandSize", "limitResponse.queuing.handSize"),
            figure("QueueLengthLimit", "limitResponse.queuing.queueLengthLimit"),
            Column::age(),
        ]
    }
}

fn shares(level: Field<'_>) {
    for (field, lead) in [("nominalConcurrencyShares", ""), ("borrowingLimitPercent", "if specified, ")] {
        if level[field].int() < 0 {
            level.at(field).invalid(format_args!("{lead}must be a non-negative integer"));
        }
    }
    level.at("lendablePercent").between(0..=100);
}

fn response(response: Field<'_>) {
    let queuing = response.at("queuing");
    // Upstream's messages name `Limited` where they mean `Queue`.
    match response["type"].text() {
        "Reject" => queuing.absent("must be nil if limited.limitResponse.type is not Limited"),
        "Queue" if queuing.is_null() => queuing.missing("must not be empty if limited.limitResponse.type is Limited"),
        "Queue" => queues(queuing),
        _ => response.at("type").unsupported(&["Queue", "Reject"]),
    }
}

fn queues(queuing: Field<'_>) {
    let figures @ [queues, hand, _] = QUEUING_DEFAULTS.map(|(field, _)| queuing.at(field));
    figures.iter().filter(|figure| figure.int() <= 0).for_each(|figure| figure.invalid("must be positive"));
    let (deck, dealt) = (queues.int(), hand.int());
    if deck > MAX_QUEUES {
        queues.invalid(format_args!("must not be greater than {MAX_QUEUES}"));
    }
    if dealt > deck.max(0) {
        hand.invalid(format_args!("should not be greater than queues ({deck})"));
    } else if (deck as f64).log2() * dealt as f64 > HASH_BITS {
        hand.invalid(format_args!(
            "required entropy bits of deckSize {deck} and handSize {dealt} should not be greater than {HASH_BITS}"
        ));
    }
}
