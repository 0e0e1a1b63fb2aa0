//! The notation for a set of completion indexes, such as `1,3-5`.

use std::ops::RangeInclusive;

/// The ascending intervals in `text`, all below `completions`. The error is in upstream's words.
pub fn parse(text: &str, completions: i64) -> Result<Vec<RangeInclusive<i64>>, String> {
    let mut previous = None;
    let mut next = |digits: &str| {
        let index: i64 =
            digits.parse().map_err(|_| format!("cannot convert string to integer for index: {digits:?}"))?;
        match previous.replace(index) {
            _ if index >= completions => Err(format!("too large index: {digits:?}")),
            Some(previous) if previous >= index => {
                Err(format!("non-increasing order, previous: {previous}, current: {index}"))
            }
            _ => Ok(index),
        }
    };
    let interval = |fragment: &str| match fragment.split_once('-') {
        None => next(fragment).map(|index| index..=index),
        Some((_, last)) if last.contains('-') => Err(format!(
            "the fragment {fragment:?} violates the requirement that an index interval can have at most two parts \
             separated by '-'"
        )),
        Some((first, last)) => Ok(next(first)?..=next(last)?),
    };
    text.split(',').filter(|_| !text.is_empty()).map(interval).collect()
}

/// The lowest index that is in both sets.
pub fn first_shared(ours: &[RangeInclusive<i64>], theirs: &[RangeInclusive<i64>]) -> Option<i64> {
    ours.iter().find_map(|own| {
        let other = theirs.get(theirs.partition_point(|other| other.end() < own.start()))?;
        (other.start() <= own.end()).then(|| *own.start().max(other.start()))
    })
}
