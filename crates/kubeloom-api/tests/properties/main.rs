//! Laws that the parsers and merges obey, tried on seeded random cases. Protobuf's are beside its code.

#![cfg(test)]

mod field_sets;
mod jsonpath;
mod pods;
mod quantities;
mod selectors;
mod strategic_merge;
mod yaml;

use fastrand::Rng;

/// A generator for each case, the same on every run.
fn cases(count: u64) -> impl Iterator<Item = Rng> {
    (0..count).map(Rng::with_seed)
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

/// Some of `choices`, in any order.
fn some_of<T: Copy>(random: &mut Rng, choices: &[T]) -> Vec<T> {
    let mut chosen = choices.to_vec();
    random.shuffle(&mut chosen);
    chosen.truncate(random.usize(..=choices.len()));
    chosen
}
