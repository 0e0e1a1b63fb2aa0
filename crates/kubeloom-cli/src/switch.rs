//! Boolean flags that are on by default, or whose absence means something of its own.

use clap::Arg;

pub trait Switch {
    /// The flag alone is true. A value has to follow an `=`, so that the next word is never taken for one.
    fn optional_bool(self) -> Self;
}

impl Switch for Arg {
    fn optional_bool(self) -> Self {
        self.value_name("BOOL").num_args(0..=1).require_equals(true).default_missing_value("true")
    }
}
