//! A kernel with the query and the definitions that it has in one world.

use std::sync::Arc;

use super::effects::Recipes;
use crate::kernel::{Datum, Input, Kernel, KernelSpec, Source};
use crate::query::QueryId;
use crate::schema::{ComponentId, FieldId};
use crate::store::changes::Subscription;

/// Machine code, with what it was compiled for.
pub struct Compiled {
    pub code: Arc<Kernel>,
    pub spec: KernelSpec,
    /// One for each use; empty unless that is plain data.
    pub data: Vec<Vec<f64>>,
}

pub struct BoundKernel {
    pub system: String,
    pub kernel: Arc<Compiled>,
    pub query: QueryId,
    /// Whether it takes the rows that its query picks, and not whole tables.
    pub picks_rows: bool,
    /// The reader whose events it takes instead.
    pub events: Option<Subscription>,
    /// One for each parameter.
    pub components: Vec<ComponentId>,
    /// For each use, the number of its definition or its index.
    pub uses: Vec<u32>,
    pub recipes: Recipes,
}

impl BoundKernel {
    pub fn written(&self) -> impl Iterator<Item = FieldId> {
        self.kernel.code.inputs().iter().filter_map(|input| match *input {
            Input::Field { param, field, written: true } => {
                Some(self.components[param].field(field))
            }
            _ => None,
        })
    }

    /// The fields that it reads or writes in its own row.
    pub fn own(&self) -> impl Iterator<Item = FieldId> {
        self.kernel.code.inputs().iter().filter_map(|input| match *input {
            Input::Field { param, field, .. } => Some(self.components[param].field(field)),
            _ => None,
        })
    }

    /// The fields that it reads in other rows than its own.
    pub fn looked_at(&self) -> impl Iterator<Item = FieldId> {
        self.kernel.code.sources().iter().filter_map(|source| match *source {
            Source::Columns { used, field }
            | Source::Column { used, field }
            | Source::Found { datum: Datum::Field { used, field }, .. } => {
                Some(ComponentId(self.uses[used]).field(field))
            }
            _ => None,
        })
    }

    pub fn looks_at_own_writes(&self) -> bool {
        self.looked_at().any(|field| self.written().any(|written| written == field))
    }

    /// The numbers of the spatial indexes that it searches.
    pub fn indexes(&self) -> impl Iterator<Item = usize> {
        self.kernel.code.searches().map(|search| self.uses[search.used] as usize)
    }

    /// Whether it takes them as they are, and in their own order. Any other kernel has a wave to itself.
    pub fn takes_whole_tables(&self) -> bool {
        !self.picks_rows
            && self.events.is_none()
            && !self.has_overlay()
            && self.indexes().next().is_none()
    }
}
