//! Scale, which is a view of a workload and is never stored.

use crate::{Column, Strategy};

/// The strategy of every `scale` subresource.
pub struct Scale;

impl Strategy for Scale {
    fn columns(&self) -> Vec<Column> {
        vec![
            Column::text("Name", "metadata.name"),
            Column::integer("Desired", "spec.replicas"),
            Column::integer("Available", "status.replicas"),
            Column::age(),
        ]
    }
}
