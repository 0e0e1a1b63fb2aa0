//! Commands that destroy: kubectl and `kubeloom` run the same generated command on the same objects of upstream.
//!
//! `lines` writes a command's arguments and `manifests` its files. A `world` holds the objects of a `scene`, and tells
//! what a program made of them. The two outcomes must be equal, unless one of the `differences` explains why not.

mod applies;
mod case;
mod differences;
mod diffs;
mod kustomizations;
mod lines;
mod manifests;
mod nodes;
mod objects;
mod outcome;
mod rbac;
mod scene;
mod workloads;
mod world;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::{Result, anyhow, ensure};

use super::MAX_SHOWN;
use crate::tally::Tally;
use case::Case;
use differences::Verdict;
use lines::{COMMANDS, Row};
use outcome::Outcome;
use world::World;

/// More than there are cores, since kubectl sleeps between its retries.
const WORLDS: usize = 6;

pub struct Programs<'a> {
    pub kubectl: &'a Path,
    pub ours: &'a Path,
}

struct Played<'a> {
    case: &'a Case,
    kubectl: Outcome,
    ours: Outcome,
}

/// With `commands`, only those take turns.
pub fn run(
    kubeconfig: &Path,
    programs: &Programs,
    commands: &[String],
    seed: u64,
    numbers: Range<usize>,
) -> Result<Tally> {
    differences::check_listed()?;
    let rows = rows_of(commands)?;
    let mut cases: Vec<_> = numbers.map(|number| Case::generate(&rows, seed, number)).collect();
    // A change of scene costs a world all its objects.
    cases.sort_by_key(|case| case.scene);
    let (wide, narrow): (Vec<_>, Vec<_>) = cases.iter().partition(|case| case.is_wide);
    world::define_widgets(kubeconfig)?;

    let next = AtomicUsize::new(0);
    let share = || std::iter::from_fn(|| narrow.get(next.fetch_add(1, Ordering::Relaxed)).copied());
    let mut played = thread::scope(|scope| {
        let start = |_| scope.spawn(|| play(World::new(kubeconfig, programs.kubectl, false)?, programs, share()));
        let threads: Vec<_> = (0..WORLDS).map(start).collect();
        let joined = threads.into_iter().map(|thread| thread.join().map_err(|_| anyhow!("a world panicked"))?);
        joined.collect::<Result<Vec<_>>>()
    })?;
    // These would reach into other worlds, so they have the cluster to themselves.
    played.push(play(World::new(kubeconfig, programs.kubectl, true)?, programs, wide.into_iter())?);

    let mut played: Vec<_> = played.into_iter().flatten().collect();
    played.sort_by_key(|it| it.case.number);
    Ok(report(&played))
}

/// `apply` stands for `apply --prune` and `apply --force` too.
fn rows_of(commands: &[String]) -> Result<Vec<Row>> {
    let is_named = |(words, ..): &Row, name: &str| format!("{words} ").starts_with(&format!("{name} "));
    for name in commands {
        ensure!(COMMANDS.iter().any(|row| is_named(row, name)), "no row of COMMANDS begins with {name:?}");
    }
    let is_chosen = |row: &Row| commands.is_empty() || commands.iter().any(|name| is_named(row, name));
    Ok(COMMANDS.iter().copied().filter(is_chosen).collect())
}

fn play<'a>(mut world: World, programs: &Programs, cases: impl Iterator<Item = &'a Case>) -> Result<Vec<Played<'a>>> {
    let both = |case: &'a Case| {
        let kubectl = world.run(programs.kubectl, &differences::for_kubectl(case))?;
        Ok(Played { case, kubectl, ours: world.run(programs.ours, case)? })
    };
    let played = cases.map(both).collect();
    world.clear()?;
    played
}

/// Prints the disagreements, and then counts which show that the cases bite.
fn report(played: &[Played]) -> Tally {
    const COLUMNS: [&str; 6] = ["Cases", "Destroyed", "Overwrote", "Refused", "Listed", "Disagree"];
    let (mut tally, mut rows, mut listed) = (Tally::default(), BTreeMap::new(), BTreeMap::<_, usize>::new());
    for Played { case, kubectl, ours } in played {
        let verdict = differences::judge(case, kubectl, ours);
        let disagrees = verdict == Verdict::Unequal;
        tally.count(!disagrees);
        match verdict {
            Verdict::Listed(phrase) => *listed.entry(phrase).or_default() += 1,
            Verdict::Unequal if tally.failed <= MAX_SHOWN => println!("FAIL {case}{}", kubectl.beside(ours)),
            Verdict::Unequal => println!("FAIL {}", case.title()),
            Verdict::Equal => {}
        }
        let is_listed = matches!(verdict, Verdict::Listed(_));
        let marks = [true, ours.destroyed(), ours.overwrote(), ours.is_refusal(), is_listed, disagrees];
        let flag = if case.is_kustomized() { " -k" } else { "" };
        let row: &mut [usize; COLUMNS.len()] = rows.entry(format!("{}{flag}", case.command)).or_default();
        row.iter_mut().zip(marks).for_each(|(count, mark)| *count += usize::from(mark));
    }
    println!("| Command | {} |\n|---|{}", COLUMNS.join(" | "), "--:|".repeat(COLUMNS.len()));
    for (command, counts) in rows {
        println!("| `{command}` | {} |", counts.map(|count| count.to_string()).join(" | "));
    }
    listed.iter().for_each(|(phrase, count)| println!("listed, {count} times: {phrase}"));
    tally
}
