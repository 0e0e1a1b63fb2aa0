//! What is to be explored, and how.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use kubeloom_api::user::User;

use super::program::Program;
use super::state::Ignored;
use super::token::Token;

pub type Observer = Arc<dyn Fn(Progress) + Send + Sync>;

pub struct Settings {
    pub program: Program,
    pub steps: Vec<Program>,
    pub check: Option<Program>,
    pub user: User,
    pub ignored: Vec<Ignored>,
    pub depth: usize,
    pub replay: Option<Token>,
    pub restarts: u32,
    pub jobs: Option<NonZeroUsize>,
    pub timeout: Duration,
    pub quiet: Option<Duration>,
    pub is_paused: bool,
    pub observer: Option<Observer>,
}

/// How far an exploration has got.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Progress {
    /// How many disturbances, or pairs of them, have been tried.
    pub tried: usize,
    /// How many there are to try. It grows when the pairs begin.
    pub planned: usize,
    /// How many have led to a finding.
    pub findings: usize,
}

impl Settings {
    pub fn new(program: Program) -> Self {
        Self {
            is_paused: matches!(program, Program::Closure(_)),
            program,
            steps: Vec::new(),
            check: None,
            user: User::admin(),
            ignored: Vec::new(),
            depth: 1,
            replay: None,
            restarts: 5,
            jobs: None,
            timeout: Duration::from_secs(600),
            quiet: None,
            observer: None,
        }
    }

    /// How many runs go side by side. In real time they mostly wait.
    pub fn jobs(&self) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        self.jobs.map_or(if self.is_paused { cores } else { (cores * 4).min(32) }, NonZeroUsize::get)
    }
}
