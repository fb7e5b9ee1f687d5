//! The transitions that a store has worked out.

use std::cell::Cell;
use std::rc::Rc;

use hashbrown::HashMap;

use super::record::{Op, Words};
use super::table::TableId;
use super::transition::{Sources, Transition, walk_items};
use crate::error::Result;

/// The cache starts afresh at this size, so that ever new mixes of fields cannot fill memory.
const MAX_CACHED: usize = 1 << 16;
const RECENT: usize = 32;

#[derive(Default)]
pub struct Transitions {
    /// Found without looking any item up. Most programs repeat a handful of changes.
    recent: [Option<Rc<Transition>>; RECENT],
    /// By operation, table and item numbers.
    known: HashMap<Box<[u32]>, Rc<Transition>>,
    key: Vec<u32>,
}

impl Transitions {
    /// May make a table.
    #[inline]
    pub fn find(
        &mut self,
        op: Op,
        from: TableId,
        items: &Words,
        sources: Sources,
    ) -> Result<Rc<Transition>> {
        let first = items.first().map_or(0, Cell::get);
        let mixed = [from.0, op as u32, first, items.len() as u32]
            .into_iter()
            .fold(0u32, |mixed, part| (mixed ^ part).wrapping_mul(0x9e37_79b9));
        let place = (mixed >> (u32::BITS - RECENT.ilog2())) as usize;
        if let Some(recent) = &self.recent[place]
            && recent.serves(op, from, items)
        {
            return Ok(recent.clone());
        }

        self.key.clear();
        self.key.extend([op as u32, from.0]);
        walk_items(items, sources.registry, |at, _| {
            self.key.push(items[at].get());
            Ok(())
        })?;
        let transition = match self.known.get(self.key.as_slice()) {
            Some(known) => known.clone(),
            None => {
                if self.known.len() == MAX_CACHED {
                    self.known.clear();
                }
                let made = Rc::new(Transition::new(op, from, items, sources)?);
                self.known.insert(self.key.as_slice().into(), made.clone());
                made
            }
        };
        self.recent[place] = Some(transition.clone());
        Ok(transition)
    }
}
