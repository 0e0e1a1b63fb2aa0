//! What the estimate knows of an expression.

use std::num::Saturating;

use super::path::Path;
use crate::types::{Kind, Type};

/// A cost or a size. What is unknown is the largest there is, and stays so.
pub type Amount = Saturating<u64>;

/// The least and the most characters of a string, items of a list or entries of a map.
#[derive(Clone, Copy)]
pub struct Size {
    pub min: Amount,
    pub max: Amount,
}

impl Size {
    pub const UNKNOWN: Self = Self::up_to(Saturating(u64::MAX));

    pub const fn up_to(max: Amount) -> Self {
        Self { min: Saturating(0), max }
    }

    pub fn exactly(size: usize) -> Self {
        Self { min: Saturating(size as u64), max: Saturating(size as u64) }
    }

    pub fn of_scalar(ty: &Type) -> Option<Self> {
        match ty.kind {
            Kind::Bool | Kind::Int | Kind::Uint | Kind::Double | Kind::Duration | Kind::Timestamp => {
                Some(Self::exactly(1))
            }
            _ => ty.held().and_then(Self::of_scalar),
        }
    }

    pub fn either(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { min: self.min + other.min, max: self.max + other.max }
    }

    pub fn times(self, other: Self) -> Self {
        Self { min: self.min * other.min, max: self.max * other.max }
    }
}

/// The sizes within a list or a map that the expression builds.
#[derive(Clone, Copy)]
pub struct Contents {
    pub is_list: bool,
    pub key: Size,
    pub value: Size,
}

#[derive(Clone, Default)]
pub struct Estimate<'e> {
    pub cost: Amount,
    pub size: Option<Size>,
    pub contents: Option<Contents>,
    pub path: Path<'e>,
}

impl Estimate<'_> {
    pub fn costing(cost: Amount) -> Self {
        Self { cost, ..Self::default() }
    }

    pub fn size(&self) -> Size {
        self.size.unwrap_or(Size::UNKNOWN)
    }

    /// What a value holds that has the elements of either.
    pub fn contents_with(&self, other: &Self) -> Option<Contents> {
        let (own, other) = self.contents.zip(other.contents)?;
        Some(Contents { key: own.key.either(other.key), value: own.value.either(other.value), ..own })
    }
}
