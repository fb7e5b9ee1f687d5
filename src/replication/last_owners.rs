//! The last owners of the entities that have died since the frame before, whose events are theirs.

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

/// By the bits of their handles.
#[derive(Default)]
pub struct LastOwners(HashMap<u64, Handle>);

impl LastOwners {
    /// From the deaths that were last taken.
    pub fn read(store: &Store, Deaths { subscription, field }: Deaths) -> Result<Self> {
        let table = store.changes().spool(subscription)?.rows(true);
        let mut owners = HashMap::new();
        if let Some(position) = table.position_of(field) {
            let named = cast::<Handle>(table.column(position).range(0, table.count()).bytes);
            let rows = table.handles().iter().zip(named);
            owners
                .room_for(named.len())
                .extend(rows.map(|(it, to)| (it.get().to_bits(), to.get())));
        }
        Ok(Self(owners))
    }

    pub fn of(&self, entity: Handle) -> Option<Handle> {
        self.0.get(&entity.to_bits()).copied().filter(|&owner| owner != 0.0)
    }
}
