//! The built-in kinds that have no defaults, validation or columns of their own.

use super::{Column, Strategy, Traits};

pub struct Plain;

impl Strategy for Plain {
    fn traits(&self) -> Traits {
        Traits::BUILT_IN
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::age()]
    }
}
