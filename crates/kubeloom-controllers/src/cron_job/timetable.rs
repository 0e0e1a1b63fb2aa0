//! Which of a CronJob's times is due, and which comes next.

use jiff::tz::TimeZone;
use jiff::{Timestamp, Zoned};
use kubeloom_api::schedule::{Schedule, ScheduleError, time_zone};
use kubeloom_api::time::after;

use super::view::Spec;

/// More missed runs than this draw a warning.
const MANY_MISSED: usize = 100;

pub struct Timetable {
    /// The latest time that has come and may still be started. Earlier ones are never made up for.
    pub due: Option<Zoned>,
    pub has_missed_many: bool,
    pub next: Option<Timestamp>,
    /// Whether the schedule names no time at all.
    pub is_empty: bool,
}

impl Timetable {
    /// `since` is the time of the last run or, before the first, of the CronJob's creation.
    pub fn of(spec: &Spec, since: Timestamp, now: Timestamp) -> Result<Self, ScheduleError> {
        let schedule: Schedule = spec.schedule.parse()?;
        let zone = spec.time_zone.as_deref().map_or(Ok(TimeZone::UTC), time_zone)?;
        let latest = schedule.last_between(since, now, &zone);
        let cutoff = spec.starting_deadline_seconds.map_or(since, |late| after(now, late.saturating_neg()).max(since));
        let next_after = |time: &Timestamp| schedule.next_after(*time, &zone);
        let missed = std::iter::successors(next_after(&cutoff).filter(|time| *time <= now), |time| {
            next_after(time).filter(|time| *time <= now)
        });
        let next = next_after(&latest.unwrap_or(since));
        Ok(Self {
            due: latest.filter(|time| *time > cutoff).map(|time| time.to_zoned(zone.clone())),
            has_missed_many: missed.take(MANY_MISSED + 1).count() > MANY_MISSED,
            next,
            is_empty: latest.is_none() && next.is_none(),
        })
    }
}
