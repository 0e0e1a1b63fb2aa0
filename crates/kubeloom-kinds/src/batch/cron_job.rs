//! CronJob.

use kubeloom_api::json::ValueExt;
use kubeloom_api::schedule::{Schedule, time_zone};
use kubeloom_api::value::Value;

use super::job;
use crate::pod::template_columns;
use crate::strategy::Write;
use crate::table::since;
use crate::workload::{self, WORKLOAD};
use crate::{Column, Field, Strategy, Traits};

/// A Job's name, which must fit in a label, is its CronJob's and 11 characters more.
const MAX_NAME: usize = 52;

pub struct CronJob;

impl Strategy for CronJob {
    fn traits(&self) -> Traits {
        WORKLOAD
    }

    fn set_defaults(&self, object: &mut Value) {
        let spec = object.field("spec");
        spec.set_default("concurrencyPolicy", "Allow");
        spec.set_default("suspend", false);
        spec.set_default("successfulJobsHistoryLimit", 3);
        spec.set_default("failedJobsHistoryLimit", 1);
        job::set_inner_defaults(spec.field("jobTemplate").field("spec"));
    }

    fn validate(&self, object: Field<'_>, write: &Write<'_>) {
        workload::validate_parts(object, write, |spec| validate_spec(spec, write), |_| {});
        let name = object.at("metadata.name");
        if write.old.is_none() && name.text().len() > MAX_NAME {
            name.invalid(format_args!("must be no more than {MAX_NAME} characters"));
        }
    }

    fn columns(&self) -> Vec<Column> {
        let mut columns = vec![
            Column::name(),
            Column::text("Schedule", "spec.schedule"),
            Column::text_or("Timezone", "spec.timeZone", "<none>"),
            Column::typed("Suspend", "boolean", |cron| if cron["spec"]["suspend"].flag() { "True" } else { "False" }),
            Column::typed("Active", "integer", |cron| cron["status"]["active"].items().len()),
            Column::timed("Last Schedule", |cron, now| match &cron["status"]["lastScheduleTime"] {
                Value::Null => "<none>".into(),
                time => since(time, now),
            }),
            Column::age(),
        ];
        columns.extend(template_columns("spec.jobTemplate.spec.template"));
        // No Job's template may have a selector.
        columns.push(Column::string("Selector", |_| "<none>".into()).wide());
        columns
    }
}

fn validate_spec(spec: Field<'_>, write: &Write<'_>) {
    validate_schedule(spec.at("schedule"));
    spec.given("timeZone").into_iter().for_each(validate_time_zone);
    spec.at("concurrencyPolicy").one_of(&["Allow", "Forbid", "Replace"]);
    for count in ["startingDeadlineSeconds", "successfulJobsHistoryLimit", "failedJobsHistoryLimit"] {
        spec.at(count).non_negative();
    }
    let job = spec.at("jobTemplate.spec");
    job::validate_work(job, write);
    if let Some(selector) = job.given("selector") {
        selector.invalid("`selector` will be auto-generated");
    }
    if job["manualSelector"].flag() {
        job.at("manualSelector").unsupported(&["nil", "false"]);
    }
}

fn validate_schedule(schedule: Field<'_>) {
    if !schedule.required() {
        return;
    }
    let text = schedule.text();
    let zoned = text.strip_prefix("CRON_").unwrap_or(text).strip_prefix("TZ=").and_then(|rest| rest.split_once(' '));
    let (zone, times) = zoned.map_or(("UTC", text), |(zone, times)| (zone, times.trim()));
    if let Err(why) = time_zone(zone) {
        schedule.invalid(format_args!("provided bad location {zone}: {why}"));
    } else if let Err(why) = times.parse::<Schedule>() {
        schedule.invalid(why);
    }
    if text.contains("TZ") {
        schedule.invalid("cannot use TZ or CRON_TZ in schedule, use timeZone field instead");
    }
}

fn validate_time_zone(zone: Field<'_>) {
    if zone.is_blank() {
        zone.invalid("timeZone must be nil or non-empty string");
    } else if zone.text().eq_ignore_ascii_case("Local") {
        zone.invalid("timeZone must be an explicit time zone as defined in https://www.iana.org/time-zones");
    } else if let Err(why) = time_zone(zone.text()) {
        zone.invalid(why);
    }
}
