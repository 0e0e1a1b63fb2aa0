//! Between [`Value`] and Rust's own types, or `serde_json`'s tree.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;

use compact_str::{CompactString, ToCompactString};
use serde::Serialize;

use super::{List, Map, Number, Value};

/// What can stand in [`json!`](super::json). A [`Value`] that does is shared, not copied.
pub trait ToValue {
    /// It as a value.
    fn to_value(&self) -> Value;
}

impl Value {
    /// What `source` serialises to; null if it cannot be JSON.
    pub fn serialized(source: &impl Serialize) -> Self {
        serde_json::to_value(source).map(Self::from).unwrap_or_default()
    }
}

/// Each type comes with how a borrowed one, `it`, becomes a value.
macro_rules! scalars {
    ($($($ty:ty),+ => |$it:ident| $value:expr;)*) => {$($(
        impl ToValue for $ty {
            #[inline]
            fn to_value(&self) -> Value {
                let $it = self;
                $value
            }
        }

        impl From<$ty> for Value {
            #[inline]
            fn from(it: $ty) -> Self {
                it.to_value()
            }
        }
    )+)*};
}

scalars! {
    bool => |it| Value::Bool(*it);
    u8, u16, u32, u64, usize, i32, i64 => |it| Value::Number((*it).into());
    f64 => |it| Number::from_f64(*it).map_or(Value::Null, Value::Number);
    Number => |it| Value::Number(it.clone());
    Cow<'_, str>, Arc<str> => |it| Value::from(&**it);
    IpAddr, Ipv4Addr => |it| Value::String(it.to_compact_string());
    Map => |it| Value::Object(it.clone());
    List => |it| Value::Array(it.clone());
}

impl From<&str> for Value {
    #[inline]
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::String(text.into())
    }
}

impl From<CompactString> for Value {
    fn from(text: CompactString) -> Self {
        Self::String(text)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, T::into)
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        items.into_iter().collect()
    }
}

impl<T: Into<Value>, const N: usize> From<[T; N]> for Value {
    fn from(items: [T; N]) -> Self {
        items.into_iter().collect()
    }
}

impl<T: ToValue> From<&[T]> for Value {
    fn from(items: &[T]) -> Self {
        items.to_value()
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::Array(items.into_iter().map(T::into).collect())
    }
}

impl<K: Into<CompactString>, T: Into<Value>> FromIterator<(K, T)> for Value {
    fn from_iter<I: IntoIterator<Item = (K, T)>>(entries: I) -> Self {
        Self::Object(entries.into_iter().map(|(key, value)| (key, value.into())).collect())
    }
}

impl ToValue for Value {
    #[inline]
    fn to_value(&self) -> Value {
        self.clone()
    }
}

impl<T: ToValue + ?Sized> ToValue for &T {
    #[inline]
    fn to_value(&self) -> Value {
        T::to_value(self)
    }
}

impl<T: ToValue> ToValue for Option<T> {
    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::to_value)
    }
}

impl<T: ToValue, const N: usize> ToValue for [T; N] {
    fn to_value(&self) -> Value {
        self.as_slice().to_value()
    }
}

impl<K: AsRef<str>, T: ToValue> ToValue for BTreeMap<K, T> {
    fn to_value(&self) -> Value {
        self.iter().map(|(key, value)| (key.as_ref(), value.to_value())).collect()
    }
}

macro_rules! sequences {
    ($($ty:ty),*) => {$(
        impl<T: ToValue> ToValue for $ty {
            fn to_value(&self) -> Value {
                self.iter().map(T::to_value).collect()
            }
        }
    )*};
}
sequences!([T], Vec<T>, BTreeSet<T>);

macro_rules! texts {
    ($($ty:ty),*) => {$(
        impl ToValue for $ty {
            #[inline]
            fn to_value(&self) -> Value {
                Value::from(&self[..])
            }
        }

        impl PartialEq<$ty> for Value {
            #[inline]
            fn eq(&self, other: &$ty) -> bool {
                self.as_str() == Some(&other[..])
            }
        }
    )*};
}
texts!(str, String, CompactString);

impl PartialEq<&str> for Value {
    #[inline]
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == Some(other)
    }
}

impl PartialEq<bool> for Value {
    #[inline]
    fn eq(&self, other: &bool) -> bool {
        self.as_bool() == Some(*other)
    }
}

impl PartialEq<i64> for Value {
    #[inline]
    fn eq(&self, other: &i64) -> bool {
        self.as_i64() == Some(*other)
    }
}

impl From<&serde_json::Value> for Value {
    fn from(json: &serde_json::Value) -> Self {
        match json {
            serde_json::Value::Null => Self::Null,
            serde_json::Value::Bool(flag) => Self::Bool(*flag),
            serde_json::Value::Number(number) => Self::Number(number.clone()),
            serde_json::Value::String(text) => text.as_str().into(),
            serde_json::Value::Array(items) => items.iter().collect(),
            serde_json::Value::Object(entries) => entries.iter().collect(),
        }
    }
}

impl From<serde_json::Value> for Value {
    fn from(json: serde_json::Value) -> Self {
        Self::from(&json)
    }
}

impl From<&Value> for serde_json::Value {
    fn from(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(flag) => Self::Bool(*flag),
            Value::Number(number) => Self::Number(number.clone()),
            Value::String(text) => text.as_str().into(),
            Value::Array(items) => items.iter().collect(),
            Value::Object(entries) => entries.iter().map(|(key, value)| (key.as_str(), value)).collect(),
        }
    }
}

impl From<Value> for serde_json::Value {
    fn from(value: Value) -> Self {
        Self::from(&value)
    }
}
