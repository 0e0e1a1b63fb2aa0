//! JSON text at rest, as its differences from a similar one.
//!
//! The pods of one template differ in a name, a uid, a node and some times. Stored so, each takes a tenth of its length,
//! and writing it out is still only copying.

use std::borrow::Cow;
use std::sync::Arc;

/// The edits may take this share of the text's length. Beyond it, the two are not alike.
const WORTHWHILE: usize = 3;
/// An edit is three lengths (to copy from the base, to pass over in it, and of what follows) and then the new bytes.
const EDIT_HEAD: usize = 3 * size_of::<u16>();

/// Immutable bytes, which are cheap to clone.
///
/// ```
/// use kubeloom_api::delta::Delta;
///
/// let pod = |name| format!(r#"{{"image":"registry.example/a/long/name/of/an/image:1","name":"{name}"}}"#);
/// let (first, second) = (Delta::new(pod("a").as_bytes()), Delta::new(pod("bc").as_bytes()));
/// let shared = second.against(&first).unwrap();
/// assert_eq!(*shared.bytes(), *pod("bc").as_bytes());
/// ```
#[derive(Clone, Debug)]
pub struct Delta {
    base: Arc<[u8]>,
    /// None if it is the base itself.
    edits: Option<Arc<[u8]>>,
    len: usize,
}

impl Delta {
    /// Its own copy of `bytes`.
    pub fn new(bytes: &[u8]) -> Self {
        Self { base: bytes.into(), edits: None, len: bytes.len() }
    }

    /// How many bytes it stands for.
    pub fn size(&self) -> usize {
        self.len
    }

    /// Those bytes.
    pub fn bytes(&self) -> Cow<'_, [u8]> {
        if self.edits.is_none() {
            return Cow::Borrowed(&self.base);
        }
        let mut bytes = Vec::with_capacity(self.len);
        self.append_to(&mut bytes);
        bytes.into()
    }

    /// Appends them to `out`.
    pub fn append_to(&self, out: &mut Vec<u8>) {
        let (mut base, mut edits) = (&*self.base, self.edits.as_deref().unwrap_or_default());
        while let Some((head, rest)) = edits.split_first_chunk::<EDIT_HEAD>() {
            let [copied, passed, added] = [0, 2, 4].map(|at| usize::from(u16::from_le_bytes([head[at], head[at + 1]])));
            out.extend_from_slice(&base[..copied]);
            out.extend_from_slice(&rest[..added]);
            (base, edits) = (&base[copied + passed..], &rest[added..]);
        }
        out.extend_from_slice(base);
    }

    /// The same bytes, sharing the memory of `model`; none if the two are too different.
    ///
    /// It takes one pass, in step through both, so it finds values that differ but not fields that only one has.
    pub fn against(&self, model: &Self) -> Option<Self> {
        if Arc::ptr_eq(&self.base, &model.base) {
            return Some(self.clone());
        }
        let bytes = self.bytes();
        let (mut own, mut base, mut edits) = (&*bytes, &*model.base, Vec::with_capacity(256));
        loop {
            let copied = common_prefix(own, base);
            (own, base) = (&own[copied..], &base[copied..]);
            let (added, passed) = match (token_end(own), token_end(base)) {
                _ if own.is_empty() && base.is_empty() => break,
                (0, 0) => (own.len().min(1), base.len().min(1)),
                ends => ends,
            };
            for length in [copied, passed, added] {
                edits.extend_from_slice(&u16::try_from(length).ok()?.to_le_bytes());
            }
            edits.extend_from_slice(&own[..added]);
            if edits.len() > self.len / WORTHWHILE {
                return None;
            }
            (own, base) = (&own[added..], &base[passed..]);
        }
        Some(Self { base: Arc::clone(&model.base), edits: (!edits.is_empty()).then(|| edits.into()), len: self.len })
    }
}

impl PartialEq for Delta {
    fn eq(&self, other: &Self) -> bool {
        let is_same = Arc::ptr_eq(&self.base, &other.base) && self.edits == other.edits;
        is_same || (self.len == other.len && self.bytes() == other.bytes())
    }
}

fn common_prefix(one: &[u8], other: &[u8]) -> usize {
    const STRIDE: usize = size_of::<u128>();
    let mut length = 0;
    for (one, other) in one.as_chunks::<STRIDE>().0.iter().zip(other.as_chunks().0) {
        match u128::from_le_bytes(*one) ^ u128::from_le_bytes(*other) {
            0 => length += STRIDE,
            difference => return length + difference.trailing_zeros() as usize / 8,
        }
    }
    length + one[length..].iter().zip(&other[length..]).take_while(|(one, other)| one == other).count()
}

/// Where the string or number that `json` is in the middle of ends.
fn token_end(json: &[u8]) -> usize {
    json.iter().position(|byte| matches!(byte, b'"' | b',' | b'}')).unwrap_or(json.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_come_back_whatever_the_model() {
        let (mut rng, mut shared) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..2000 {
            let letter = |rng: &mut fastrand::Rng| rng.choice(*br#"aaaaabb",}"#).unwrap();
            let model: Vec<_> = (0..rng.usize(..400)).map(|_| letter(&mut rng)).collect();
            let mut own = model.clone();
            for _ in 0..rng.usize(..4) {
                let start = rng.usize(..=own.len());
                let end = own.len().min(start + rng.usize(..3));
                own.splice(start..end, (0..rng.usize(..3)).map(|_| letter(&mut rng)).collect::<Vec<_>>());
            }
            let Some(delta) = Delta::new(&own).against(&Delta::new(&model)) else { continue };
            assert_eq!((&*delta.bytes(), delta.size()), (&*own, own.len()));
            assert_eq!(delta, Delta::new(&own));
            shared += 1;
        }
        assert!(shared > 500, "{shared}");
    }

    #[test]
    fn values_of_other_lengths_cost_only_themselves() {
        let pod = |name, port| format!(r#"{{"name":"{name}","port":{port},"image":"{}"}}"#, "x".repeat(200));
        let delta = Delta::new(pod("web-12", 8080).as_bytes()).against(&Delta::new(pod("web-3", 1).as_bytes()));
        assert_eq!(delta.unwrap().edits.unwrap().len(), 2 * EDIT_HEAD + "12".len() + "8080".len());
    }

    #[test]
    fn a_run_too_long_for_an_edit_is_not_shared() {
        let [one, other] = ["a", "b"].map(|end| Delta::new(format!("{}{end}", "x".repeat(70_000)).as_bytes()));
        assert!(one.against(&other).is_none());
    }
}
