//! The warnings of a load. One that many objects draw, as a simulated webhook's is, is printed once.

use std::collections::HashMap;

use kubeloom::apply::{Applied, Refusal, Report, Warning};

use crate::print;

const MAX_NAMED: usize = 3;

#[derive(Default)]
pub struct Warnings {
    /// In the order in which they were first heard.
    texts: Vec<String>,
    objects: HashMap<String, Vec<String>>,
    has_any_from_server: bool,
}

impl Warnings {
    pub fn gather(&mut self, report: &Report) {
        for Ok(Applied { manifest, warnings, .. }) | Err(Refusal { manifest, warnings, .. }) in report.outcomes() {
            for warning in warnings {
                self.has_any_from_server |= matches!(warning, Warning::Server(_));
                let objects = self.objects.entry(warning.to_string()).or_default();
                if objects.is_empty() {
                    self.texts.push(warning.to_string());
                }
                objects.push(manifest.to_string());
            }
        }
    }

    pub fn has_any_from_server(&self) -> bool {
        self.has_any_from_server
    }

    pub fn print(&self) {
        for (text, objects) in self.texts.iter().filter_map(|text| self.objects.get_key_value(text)) {
            let (named, others) = objects.split_at(objects.len().min(MAX_NAMED));
            let others = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
            print::warning(format_args!("{}{others}: {text}", named.join(", ")));
        }
    }
}
