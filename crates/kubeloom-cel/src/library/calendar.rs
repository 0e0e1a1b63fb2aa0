//! The parts of a time, in UTC or in a given zone, and the length of a duration.

use jiff::civil::DateTime;
use kubeloom_api::schedule::time_zone;

use super::arguments::argument;
use super::{Arguments, DURATION, INT, Library, Run, STRING, TIMESTAMP};
use crate::meter::Failure;
use crate::value::{Outcome, SECOND, Value, quoted};

/// Reading a zone's rules takes about as long as this many steps.
const ZONE_STEPS: usize = 100;

pub fn declare(library: &mut Library) {
    let parts: [(_, Run); 10] = [
        ("getFullYear", |call| Ok(Value::Int(local(call)?.0))),
        ("getMonth", |call| part(call, |time| (time.month() - 1).into())),
        ("getDayOfYear", |call| part(call, |time| (time.day_of_year() - 1).into())),
        ("getDayOfMonth", |call| part(call, |time| (time.day() - 1).into())),
        ("getDate", |call| part(call, |time| time.day().into())),
        ("getDayOfWeek", |call| part(call, |time| time.weekday().to_sunday_zero_offset().into())),
        ("getHours", |call| part(call, |time| time.hour().into())),
        ("getMinutes", |call| part(call, |time| time.minute().into())),
        ("getSeconds", |call| part(call, |time| time.second().into())),
        ("getMilliseconds", |call| {
            local(call).and(argument!(call, 0, Value::Timestamp(own) => Value::Int((own.nanos / 1_000_000).into())))
        }),
    ];
    for (name, run) in parts {
        library.method(name, [TIMESTAMP], INT, run);
        library.method(name, [TIMESTAMP, STRING], INT, run);
    }
    library.method("getHours", [DURATION], INT, |call| count(call, 3600 * SECOND));
    library.method("getMinutes", [DURATION], INT, |call| count(call, 60 * SECOND));
    library.method("getSeconds", [DURATION], INT, |call| count(call, SECOND));
    library.method("getMilliseconds", [DURATION], INT, |call| count(call, SECOND / 1000));
}

fn count<'a>(call: &Arguments<'_, 'a>, unit: i64) -> Outcome<'a> {
    argument!(call, 0, Value::Duration(nanos) => Value::Int(nanos / unit))
}

fn part<'a>(call: &Arguments<'_, 'a>, of: fn(DateTime) -> i64) -> Outcome<'a> {
    Ok(Value::Int(of(local(call)?.1)))
}

/// The year and the clock in the zone, which is a name or an offset such as `-08:00`. The server's own zone is UTC.
fn local(call: &Arguments<'_, '_>) -> Result<(i64, DateTime), Failure> {
    let (instant, name) = (argument!(call, 0, Value::Timestamp(instant) => instant)?, call.text(1).unwrap_or("UTC"));
    let number = |text: &str| {
        let refusal = |_| Failure::Error(format!("strconv.Atoi: parsing {}: invalid syntax", quoted(text)));
        text.parse::<i32>().map(i64::from).map_err(refusal)
    };
    let local = match name.split_once(':') {
        Some((hours, minutes)) => {
            let east = number(hours)? * 3600 + number(minutes)? * if name.starts_with('-') { -60 } else { 60 };
            instant.local(|_| east)
        }
        None if matches!(name, "" | "UTC" | "Local") => instant.local(|_| 0),
        None => {
            call.meter.step(ZONE_STEPS)?;
            let zone = time_zone(name).map_err(Failure::new)?;
            instant.local(|time| zone.to_offset(time).seconds().into())
        }
    };
    local.ok_or_else(|| Failure::new("timestamp overflow"))
}
