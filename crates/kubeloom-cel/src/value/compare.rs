//! Equality and order.

use std::cmp::Ordering;

use super::Value;
use crate::meter::{Failure, Meter};

impl<'a> Value<'a> {
    /// `==`. Values of different types are unequal, but it is an error if the left one is a declared list or map, or
    /// of a library's type.
    pub fn equals(&self, other: &Self, meter: &Meter) -> Result<bool, Failure> {
        meter.step(1)?;
        Ok(match (self, other) {
            (Self::Null, Self::Null) | (Self::Lazy, Self::Lazy) => true,
            (Self::Null, _) | (_, Self::Null) => false,
            (Self::String(left), Self::String(right)) => {
                meter.scan(left.len().min(right.len())).map(|()| left == right)?
            }
            (Self::Bytes(left), Self::Bytes(right)) => {
                meter.scan(left.len().min(right.len())).map(|()| left == right)?
            }
            (Self::List(left), Self::List(right)) => left.equals(right, meter)?,
            (Self::Map(left), Self::Map(right)) => left.equals(right, meter)?,
            (Self::Optional(Some(left)), Self::Optional(Some(right))) => left.equals(right, meter)?,
            (Self::Optional(left), Self::Optional(right)) => left.is_none() && right.is_none(),
            (Self::Type(left), Self::Type(right)) => left == right,
            (Self::Ip(left), Self::Ip(right)) => left == right,
            (Self::Cidr(left), Self::Cidr(right)) => left == right,
            (Self::Url(left), Self::Url(right)) => meter.scan(left.length()).map(|()| left == right)?,
            (Self::Quantity(left), Self::Quantity(right)) if !right.is_computed => left.amount == right.amount,
            (Self::Semver(left), Self::Semver(right)) => {
                meter.scan(left.pre.len()).map(|()| left.cmp_precedence(right).is_eq())?
            }
            (Self::Format(left), Self::Format(right)) => left.name == right.name,
            (Self::List(list), _) if list.ty.is_none() => false,
            (Self::Map(map), _) if map.ty.is_none() => false,
            (Self::Optional(_) | Self::Type(_), _) => false,
            _ if self.is_ordered() => self.order(other).is_some_and(Ordering::is_eq),
            _ => return Err(Failure::no_overload()),
        })
    }

    /// Whether they are equal, and not if they cannot be compared.
    pub fn matches(&self, other: &Self, meter: &Meter) -> Result<bool, Failure> {
        self.equals(other, meter).or_else(|failure| if failure.is_fatal() { Err(failure) } else { Ok(false) })
    }

    /// Whether they are unequal, and not if they cannot be compared.
    pub(super) fn differs(&self, other: &Self, meter: &Meter) -> Result<bool, Failure> {
        match self.equals(other, meter) {
            Err(failure) if failure.is_fatal() => Err(failure),
            verdict => Ok(verdict == Ok(false)),
        }
    }

    pub fn is_ordered(&self) -> bool {
        self.as_double().is_some()
            || matches!(self, Self::Bool(_) | Self::String(_) | Self::Bytes(_) | Self::Duration(_) | Self::Timestamp(_))
    }

    pub fn as_double(&self) -> Option<f64> {
        match self {
            Self::Int(number) => Some(*number as f64),
            Self::Uint(number) => Some(*number as f64),
            Self::Double(number) => Some(*number),
            _ => None,
        }
    }

    pub fn order(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Bool(left), Self::Bool(right)) => Some(left.cmp(right)),
            (Self::Int(left), Self::Int(right)) | (Self::Duration(left), Self::Duration(right)) => {
                Some(left.cmp(right))
            }
            (Self::Uint(left), Self::Uint(right)) => Some(left.cmp(right)),
            (Self::Int(left), Self::Uint(right)) => Some(i128::from(*left).cmp(&(*right).into())),
            (Self::Uint(left), Self::Int(right)) => Some(i128::from(*left).cmp(&(*right).into())),
            (Self::String(left), Self::String(right)) => Some(left.cmp(right)),
            (Self::Bytes(left), Self::Bytes(right)) => Some(left.cmp(right)),
            (Self::Timestamp(left), Self::Timestamp(right)) => Some(left.in_utc().cmp(&right.in_utc())),
            _ => self.as_double()?.partial_cmp(&other.as_double()?),
        }
    }
}
