//! How large the values of a schema can be, which decides what its rules may cost.

use kubeloom_api::json::ValueExt;
use kubeloom_cel::Type;

use super::Schema;

/// What has no limit of its own is bounded by the size of a request.
const REQUEST: u64 = 3 << 20;
/// A request's room inside a pair of brackets or quotes.
const ROOM: u64 = REQUEST - 2;

impl Schema {
    /// Whether rules see it as a string.
    fn is_text(&self) -> bool {
        self.ty == "string" && self.format().is_none()
    }

    /// The most bytes of a string, items of a list or entries of a map; 0 for any other value.
    pub(super) fn most_elements(&self) -> u64 {
        if self.is_text() || self.int_or_string {
            let longest = || self.limits.r#enum.iter().map(|choice| choice.text().len() as u64).max();
            // A character takes up to four bytes.
            self.limits.max_length.map(|length| (length as u64).saturating_mul(4)).or_else(longest).unwrap_or(ROOM)
        } else if let Some(item) = &self.items {
            self.most_children().unwrap_or_else(|| ROOM / (item.fewest_bytes() + ",".len() as u64))
        } else if let Some(value) = &self.additional {
            self.most_children().unwrap_or_else(|| ROOM / (value.fewest_bytes() + r#""ab":,"#.len() as u64))
        } else {
            0
        }
    }

    /// The limit that it sets on its items or entries.
    pub fn most_children(&self) -> Option<u64> {
        if self.items.is_some() { self.limits.max_items } else { self.limits.max_properties }.map(|limit| limit as u64)
    }

    /// How many of its values fit in a request.
    pub fn most_in_a_request(&self) -> u64 {
        REQUEST / (self.fewest_bytes() + 1)
    }

    /// The length of its shortest value in JSON.
    fn fewest_bytes(&self) -> u64 {
        match (self.ty.as_str(), self.limits.format.as_str()) {
            ("boolean", _) => 4,
            ("string", "duration") => 3,
            ("string", "date") => 12,
            ("string", "date-time") => 21,
            ("string" | "array", _) => 2,
            ("object", _) => {
                let is_sent =
                    |(name, own): &(&String, &Self)| own.default.is_none() && self.limits.required.contains(name);
                let fields = self.properties.iter().filter(is_sent);
                2 + fields.map(|(name, own)| (name.len() + r#""":,"#.len()) as u64 + own.fewest_bytes()).sum::<u64>()
            }
            _ => 1,
        }
    }
}
