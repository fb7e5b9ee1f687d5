//! Whether a sound image keeps to the rules of this store's definitions.

use hashbrown::HashMap;

use super::{Definition, Head, Image};
use crate::compact_sort::CompactSort;
use crate::error::{Error, Result};
use crate::growth::{Collect, Grow, Reserve, copy_of};
use crate::schema::{Component, ComponentId, OnTargetDespawn, Storage};
use crate::store::Store;
use crate::store::entities::index_of;

/// Takes away, over and over, the pairs of sources that are nobody's target.
fn has_cycle(pairs: &[(usize, usize)]) -> bool {
    let mut nodes = HashMap::<usize, (usize, Vec<usize>)>::new();
    for &(source, target) in pairs {
        nodes.room_for(2).entry(source).or_default().1.add(target);
        nodes.entry(target).or_default().0 += 1;
    }
    let mut free = nodes.iter().filter(|it| it.1.0 == 0).map(|it| *it.0).listed();
    while let Some((_, targets)) = free.pop().and_then(|source| nodes.remove(&source)) {
        for target in targets {
            nodes.entry(target).and_modify(|(sources, _)| {
                *sources -= 1;
                free.add_all((*sources == 0).then_some(target));
            });
        }
    }
    !nodes.is_empty()
}

fn broken_rule(definition: &Definition, component: &Component) -> Option<&'static str> {
    let Definition { head, own, membership, .. } = definition;
    if *head != Head::of(component) || component.saving.transient {
        return Some("is not the same in this world");
    }
    let Storage::Relation { exclusive, on_target_despawn } = component.storage else { return None };
    let mut sources = copy_of(&membership.entities);
    sources.sort_compact();
    if exclusive && !sources.is_sorted_by(|a, b| a < b) {
        return Some("is exclusive here, but an entity has two targets");
    }
    if on_target_despawn != OnTargetDespawn::Orphan && membership.by_target.len() < own.count {
        return Some("keeps no orphans here, but has a pair whose target has died");
    }
    let pair = |&row: &u32| {
        let target = own.columns[own.columns.len() - 1].handle(row as usize);
        (membership.entities[row as usize] as usize, index_of(target))
    };
    let live = || membership.by_target.iter().map(pair).listed();
    (component.saving.acyclic && has_cycle(&live())).then_some("is acyclic here, but has a cycle")
}

impl Store {
    /// Checks all that can be known without making room, and returns each definition's number here.
    pub fn fit(&self, image: &Image) -> Result<Vec<ComponentId>> {
        image.check()?;
        let requested = image.tables.iter().map(|table| table.entities.len()).sum();
        if requested > self.max_entities {
            return Err(Error::EntityLimit { requested, limit: self.max_entities });
        }
        let known = self.registry.by_name();
        let ids = image.definitions.iter().map(|definition| {
            let name = definition.head.name.as_str();
            let refusal = |why| Error::SnapshotMismatch(format!("the snapshot's {name} {why}"));
            let at = known.binary_search_by_key(&name, |it| &it.1.name);
            let (id, component) = known[at.map_err(|_| refusal("is unknown to this world"))?];
            broken_rule(definition, component).map_or(Ok(id), |why| Err(refusal(why)))
        });
        ids.collect()
    }
}
