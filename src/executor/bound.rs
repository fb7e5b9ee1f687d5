//! A kernel with the query and the definitions that it has in one world.

use std::sync::Arc;

use crate::kernel::{Datum, Input, Kernel, KernelSpec, Source};
use crate::query::QueryId;
use crate::schema::{ComponentId, FieldId};

/// Machine code, with what it was compiled for.
pub struct Compiled {
    pub code: Arc<Kernel>,
    pub spec: KernelSpec,
    /// One for each use; empty unless that is a list.
    pub lists: Vec<Vec<f64>>,
}

pub struct BoundKernel {
    pub system: String,
    pub kernel: Arc<Compiled>,
    pub query: QueryId,
    /// One for each parameter.
    pub components: Vec<ComponentId>,
    /// For each use, the number of its definition or its index.
    pub uses: Vec<u32>,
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

    /// The fields that it reads in other rows than its own.
    pub fn looked_at(&self) -> impl Iterator<Item = FieldId> {
        self.kernel.code.sources().iter().filter_map(|source| match *source {
            Source::Columns { used, field }
            | Source::Column { used, field }
            | Source::Nearby { datum: Datum::Field { used, field }, .. } => {
                Some(ComponentId(self.uses[used]).field(field))
            }
            _ => None,
        })
    }

    pub fn looks_at_own_writes(&self) -> bool {
        self.looked_at().any(|field| self.written().any(|written| written == field))
    }

    /// The number of the first spatial index that it searches.
    pub fn searched(&self) -> Option<usize> {
        self.kernel.code.searches().next().map(|search| self.uses[search.used] as usize)
    }
}
