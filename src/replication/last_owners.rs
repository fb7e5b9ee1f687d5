//! The last owners of the entities that have died since the capture before, whose events are theirs.

use std::cell::{Cell, OnceCell};

use hashbrown::HashMap;

use crate::error::Result;
use crate::growth::Reserve;
use crate::schema::FieldId;
use crate::store::Store;
use crate::store::changes::Subscription;
use crate::store::entities::Handle;
use crate::store::memory::cast;

/// Where the store keeps the last values of the owner's component.
#[derive(Clone, Copy)]
pub struct Deaths {
    pub subscription: Subscription,
    pub field: FieldId,
}

#[derive(Default)]
pub struct LastOwners<'a> {
    entities: &'a [Cell<Handle>],
    owners: &'a [Cell<Handle>],
    /// By the bits of their handles. Built when first asked, as most captures have no such event.
    index: OnceCell<HashMap<u64, Handle>>,
}

impl<'a> LastOwners<'a> {
    /// Of the deaths that were last taken.
    pub fn new(store: &'a Store, deaths: Option<Deaths>) -> Result<Self> {
        let Some(Deaths { subscription, field }) = deaths else { return Ok(Self::default()) };
        let table = store.changes().backlog(subscription)?.rows(true);
        let named = |position| cast(table.column(position).range(0, table.count()).bytes);
        let owners = table.position_of(field).map(named).unwrap_or_default();
        Ok(Self { entities: table.handles(), owners, index: OnceCell::new() })
    }

    pub fn of(&self, entity: Handle) -> Option<Handle> {
        let index = self.index.get_or_init(|| {
            let rows = self.entities.iter().zip(self.owners);
            let mut index = HashMap::new();
            index.room_for(rows.len()).extend(rows.map(|(it, to)| (it.get().to_bits(), to.get())));
            index
        });
        index.get(&entity.to_bits()).copied().filter(|&owner| owner != 0.0)
    }
}
