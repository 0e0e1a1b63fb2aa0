//! Values written as JSON in Rust's source.

/// Builds a [`Value`](crate::value::Value) as `serde_json::json!` does. An expression in it is anything that is
/// [`ToValue`](crate::value::ToValue), and a key is a literal, a name or an expression in brackets.
#[doc(hidden)]
#[macro_export]
macro_rules! shared_json {
    (@items [$($done:expr,)*]) => { $crate::value::Value::Array(::std::vec![$($done),*].into()) };
    (@items [$($done:expr,)*] $item:tt $(, $($rest:tt)*)?) => {
        $crate::shared_json!(@items [$($done,)* $crate::shared_json!($item),] $($($rest)*)?)
    };
    (@items [$($done:expr,)*] $item:expr $(, $($rest:tt)*)?) => {
        $crate::shared_json!(@items [$($done,)* $crate::shared_json!($item),] $($($rest)*)?)
    };
    (@entries [$($done:expr,)*]) => { $crate::value::Value::Object(::std::vec![$($done),*].into()) };
    (@entries [$($done:expr,)*] $key:tt : $value:tt $(, $($rest:tt)*)?) => {
        $crate::shared_json!(@entries [$($done,)* ($key.into(), $crate::shared_json!($value)),] $($($rest)*)?)
    };
    (@entries [$($done:expr,)*] $key:tt : $value:expr $(, $($rest:tt)*)?) => {
        $crate::shared_json!(@entries [$($done,)* ($key.into(), $crate::shared_json!($value)),] $($($rest)*)?)
    };
    (null) => { $crate::value::Value::Null };
    ([$($items:tt)*]) => { $crate::shared_json!(@items [] $($items)*) };
    ({$($entries:tt)*}) => { $crate::shared_json!(@entries [] $($entries)*) };
    ($value:expr) => { $crate::value::ToValue::to_value(&$value) };
}

#[doc(inline)]
pub use shared_json as json;
