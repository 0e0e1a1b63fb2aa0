//! `--overrides` and `--override-type`

use clap::{Args, ValueEnum};
use kubeloom::{Object, Patch, generate};

use crate::error::{Error, Result};
use crate::globals::given;
use crate::print;

#[derive(Args)]
pub struct Overrides {
    /// A patch to apply to the new object before it is sent
    #[arg(long, value_name = "JSON")]
    overrides: Option<String>,

    /// That patch's type
    #[arg(long, value_name = "TYPE", default_value = "merge")]
    override_type: OverrideType,
}

#[derive(Clone, Copy, ValueEnum)]
enum OverrideType {
    Json,
    #[value(alias = "")]
    Merge,
    Strategic,
}

impl Overrides {
    pub fn applied_to(&self, object: Object) -> Result<Object> {
        let Some(text) = given(&self.overrides) else { return Ok(object) };
        let body = serde_json::from_str(text).map_err(|error| Error::usage(format!("invalid --overrides: {error}")))?;
        let patch = match self.override_type {
            OverrideType::Json => Patch::json(body),
            OverrideType::Merge => Patch::merge(body),
            OverrideType::Strategic => Patch::strategic(body),
        };
        let mut object: Object = patch.applied_to(object.into())?.into();
        for field in generate::normalize(&mut object)? {
            print::warning(format_args!("--overrides: a {} has no field {field}, so it is dropped", object.kind()));
        }
        Ok(object)
    }
}
