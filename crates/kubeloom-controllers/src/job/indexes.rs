//! Sets of completion indexes, kept as runs so that their cost does not depend on `completions`.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

/// The first and last index of each run. No two runs touch.
#[derive(Clone, Debug, Default)]
pub struct Indexes(BTreeMap<i64, i64>);

impl Indexes {
    /// Reads the form `1,3-5`, leaving out what is malformed or not below `limit`.
    pub fn parse(text: &str, limit: i64) -> Self {
        let run = |text: &str| {
            let (first, last) = text.split_once('-').unwrap_or((text, text));
            Some((first.parse().ok()?, last.parse::<i64>().ok()?.min(limit - 1)))
        };
        let mut indexes = Self::default();
        for (first, last) in text.split(',').filter_map(run).filter(|(first, last)| first <= last) {
            indexes.insert_run(first, last);
        }
        indexes
    }

    pub fn count(&self) -> i64 {
        self.0.iter().map(|(first, last)| last - first + 1).sum()
    }

    pub fn contains(&self, index: i64) -> bool {
        self.run_of(index).is_some()
    }

    /// How many indexes are in both sets.
    pub fn count_shared(&self, other: &Self) -> i64 {
        let within = |(&first, &last): (&i64, &i64)| {
            let overlapping = other.0.range(..=last).rev().take_while(|(_, end)| **end >= first);
            overlapping.map(|(&start, &end)| end.min(last) - start.max(first) + 1).sum::<i64>()
        };
        self.0.iter().map(within).sum()
    }

    pub fn insert(&mut self, index: i64) {
        self.insert_run(index, index);
    }

    pub fn remove(&mut self, index: i64) {
        if let Some((first, last)) = self.run_of(index) {
            self.0.remove(&first);
            self.0.extend([(first, index - 1), (index + 1, last)].into_iter().filter(|(first, last)| first <= last));
        }
    }

    /// The lowest index from `index` on that is not in the set.
    pub fn next_absent(&self, index: i64) -> i64 {
        self.run_of(index).map_or(index, |(_, last)| last + 1)
    }

    fn run_of(&self, index: i64) -> Option<(i64, i64)> {
        self.0.range(..=index).next_back().map(|(first, last)| (*first, *last)).filter(|(_, last)| index <= *last)
    }

    fn insert_run(&mut self, mut first: i64, mut last: i64) {
        while let Some((&start, &end)) = self.0.range(..=last + 1).next_back().filter(|(_, end)| **end + 1 >= first) {
            self.0.remove(&start);
            (first, last) = (first.min(start), last.max(end));
        }
        self.0.insert(first, last);
    }
}

impl Display for Indexes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(position, (first, last))| {
            let comma = if position == 0 { "" } else { "," };
            match last - first {
                0 => write!(f, "{comma}{first}"),
                1 => write!(f, "{comma}{first},{last}"),
                _ => write!(f, "{comma}{first}-{last}"),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_join_and_split() {
        let mut indexes = Indexes::parse("0,1,3-5,x,8-20", 10);
        assert_eq!((indexes.to_string().as_str(), indexes.count()), ("0,1,3-5,8,9", 7));
        indexes.insert(2);
        assert_eq!((indexes.to_string().as_str(), indexes.next_absent(1)), ("0-5,8,9", 6));
        indexes.remove(4);
        assert_eq!((indexes.to_string().as_str(), indexes.next_absent(4)), ("0-3,5,8,9", 4));
        assert_eq!(indexes.count_shared(&Indexes::parse("1,3-8", 10)), 4);
    }
}
