//! Parents and children under `ChildOf`, by slot.

use crate::growth::Grow;
use crate::replication::slot_set::SlotSet;

/// Slot 0 is no entity's.
const NONE: u32 = 0;

#[derive(Clone, Copy, Default)]
struct Links {
    parent: u32,
    first_child: u32,
    previous: u32,
    next: u32,
}

#[derive(Default)]
pub struct Family {
    links: Vec<Links>,
    pub parents: SlotSet,
    pub children: SlotSet,
}

impl Family {
    #[inline]
    fn links(&self, slot: usize) -> Links {
        self.links.get(slot).copied().unwrap_or_default()
    }

    #[inline]
    pub fn parent(&self, slot: usize) -> Option<usize> {
        Some(self.links(slot).parent as usize).filter(|&it| it != NONE as usize)
    }

    /// Returns whether that is a change.
    pub(super) fn set_parent(&mut self, slot: usize, parent: Option<usize>) -> bool {
        let old = self.links(slot);
        if old.parent == parent.map_or(NONE, |it| it as u32) {
            return false;
        }
        self.links
            .resize_to(self.links.len().max(slot.max(parent.unwrap_or(0)) + 1), Links::default());
        if old.parent != NONE {
            match old.previous {
                NONE => self.links[old.parent as usize].first_child = old.next,
                previous => self.links[previous as usize].next = old.next,
            }
            self.links[old.next as usize].previous = old.previous;
            self.parents
                .set(old.parent as usize, self.links[old.parent as usize].first_child != NONE);
        }
        self.links[slot] = Links { first_child: old.first_child, ..Links::default() };
        self.children.set(slot, parent.is_some());
        if let Some(parent) = parent {
            let next = std::mem::replace(&mut self.links[parent].first_child, slot as u32);
            self.links[next as usize].previous = slot as u32;
            (self.links[slot].parent, self.links[slot].next) = (parent as u32, next);
            self.parents.insert(parent);
        }
        true
    }

    /// Visits a slot's descendants, and goes below each for which `enter` says so.
    pub fn descend(&self, root: usize, mut enter: impl FnMut(usize) -> bool) {
        let mut at = self.links(root).first_child as usize;
        while at != NONE as usize {
            if enter(at) && self.links[at].first_child != NONE {
                at = self.links[at].first_child as usize;
                continue;
            }
            while at != root && self.links[at].next == NONE {
                at = self.links[at].parent as usize;
            }
            at = if at == root { NONE } else { self.links[at].next } as usize;
        }
    }

    /// Adds all descendants of a slot. Those of a member must be members already.
    pub fn add_descendants(&self, root: usize, set: &mut SlotSet) {
        self.descend(root, |slot| {
            let is_new = !set.has(slot);
            set.insert(slot);
            is_new
        });
    }
}
