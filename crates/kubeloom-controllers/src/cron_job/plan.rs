//! What a CronJob makes of its Jobs, and whether it starts another.

use foldhash::HashSet;
use jiff::{Timestamp, Zoned};

use super::timetable::Timetable;
use super::view::{Concurrency, CronJobStatus, CronJobView, Spec};
use crate::job::JobView;
use crate::workload::Viewed;

pub type CronJob = Viewed<CronJobView>;
pub type Job = Viewed<JobView>;

const TOO_MANY_MISSED: &str =
    "too many missed start times. Set or decrease .spec.startingDeadlineSeconds or check clock skew";
/// How upstream words a schedule that names no date, such as one for 31 April.
const NEVER_DUE: &str = "time difference between two schedules is less than 1 second";
const FORBIDDEN: &str = "Not starting job because prior execution is running and concurrency policy is Forbid";

#[derive(Default)]
pub struct Plan {
    /// As it is before `run`.
    pub status: CronJobStatus,
    pub run: Option<Run>,
    /// The finished Jobs that the history has no room for.
    pub expired: Vec<Job>,
    pub notices: Vec<Notice>,
    pub again: Option<Timestamp>,
}

/// A Job to start.
pub struct Run {
    pub name: String,
    pub time: Zoned,
    /// The active Jobs that must go first.
    pub replaces: Vec<Job>,
}

/// An event's reason and message.
pub enum Notice {
    Normal(&'static str, String),
    Warning(&'static str, String),
}

/// `jobs` are all that `cron` controls, also those made by hand from its template.
pub fn plan(cron: &CronJob, jobs: &[Job], now: Timestamp) -> Plan {
    let view = &cron.view;
    let mut plan = Plan { status: view.status.clone(), expired: expired(&view.spec, jobs), ..Plan::default() };
    let active = plan.review(jobs);
    if cron.deleting.is_none() && !view.spec.suspend {
        match Timetable::of(&view.spec, view.status.last_schedule_time.unwrap_or(cron.created), now) {
            Ok(Timetable { is_empty: true, .. }) => {
                let message = format!("invalid schedule: {} : {NEVER_DUE}", view.spec.schedule);
                plan.notices.push(Notice::Warning("InvalidSchedule", message));
            }
            Ok(timetable) => plan.follow(timetable, cron.name(), view.spec.concurrency_policy, active),
            Err(why) => plan.notices.push(Notice::Warning("UnparseableSchedule", why.to_string())),
        }
    }
    plan
}

impl Plan {
    /// Brings the status up to date with `jobs`, and gives those that stay active.
    fn review(&mut self, jobs: &[Job]) -> Vec<Job> {
        let mut unseen: HashSet<_> = self.status.active.iter().map(|job| job.uid.as_str()).collect();
        let mut active = Vec::new();
        for job in jobs {
            let (name, status) = (job.name(), &job.view.status);
            self.status.last_successful_time = self.status.last_successful_time.max(status.completion_time);
            match (unseen.remove(job.uid.as_str()), status.finish()) {
                (true, None) => active.push(job.clone()),
                (true, Some(finish)) => {
                    let message = format!("Saw completed job: {name}, condition: {}", finish.r#type);
                    self.notices.push(Notice::Normal("SawCompletedJob", message));
                }
                (false, None) if job.deleting.is_none() => {
                    let message = format!("Saw a job that the controller did not create or forgot: {name}");
                    self.notices.push(Notice::Warning("UnexpectedJob", message));
                }
                (false, _) => {}
            }
        }
        for job in self.status.active.iter().filter(|job| unseen.contains(job.uid.as_str())) {
            self.notices.push(Notice::Normal("MissingJob", format!("Active job went missing: {}", job.name)));
        }
        let staying: HashSet<_> = active.iter().map(|job| job.uid.as_str()).collect();
        self.status.active.retain(|job| staying.contains(job.uid.as_str()));
        active
    }

    fn follow(&mut self, timetable: Timetable, cron: &str, policy: Concurrency, active: Vec<Job>) {
        self.again = timetable.next;
        let Some(time) = timetable.due else { return };
        if timetable.has_missed_many {
            self.notices.push(Notice::Warning("TooManyMissedTimes", TOO_MANY_MISSED.into()));
        }
        // Named after its minute, a run cannot be started twice.
        let name = format!("{cron}-{}", time.timestamp().as_second() / 60);
        // Until the status has the run, its Job is the only record of it.
        self.expired.retain(|job| job.name() != name);
        match policy {
            _ if active.iter().any(|job| job.name() == name) => {}
            Concurrency::Forbid if !active.is_empty() => {
                self.notices.push(Notice::Normal("JobAlreadyActive", FORBIDDEN.into()));
            }
            Concurrency::Replace => self.run = Some(Run { name, time, replaces: active }),
            _ => self.run = Some(Run { name, time, replaces: Vec::new() }),
        }
    }
}

fn expired(spec: &Spec, jobs: &[Job]) -> Vec<Job> {
    let oldest = |(outcome, kept): (&str, usize)| {
        let ended_so = |job: &&Job| job.view.status.holding(outcome).is_some();
        let mut history: Vec<_> = jobs.iter().filter(ended_so).cloned().collect();
        history.sort_by_cached_key(|job| (job.view.status.start_time, job.key.clone()));
        history.truncate(history.len().saturating_sub(kept));
        history
    };
    let limits = [("Complete", spec.successful_jobs_history_limit), ("Failed", spec.failed_jobs_history_limit)];
    limits.into_iter().flat_map(oldest).filter(|job| job.deleting.is_none()).collect()
}
