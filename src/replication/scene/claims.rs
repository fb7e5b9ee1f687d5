//! What peers own and predict. They get it exact and at once, since they simulate on from it.

use hashbrown::HashMap;

use super::Scene;
use crate::growth::{Grow, Reserve};
use crate::replication::form::Form;
use crate::store::Store;

#[derive(Default)]
pub struct Claims {
    /// By the slot of a peer's entity.
    slots: HashMap<usize, Vec<usize>>,
    /// Where the numbers of a slot's exact form start among `words`.
    starts: HashMap<(usize, u32), usize>,
    words: Vec<u32>,
}

impl Claims {
    pub fn of(&self, viewer: Option<usize>) -> &[usize] {
        viewer.and_then(|it| self.slots.get(&it)).map_or(&[], Vec::as_slice)
    }

    /// None if the part is not predicted.
    pub fn exact(&self, slot: usize, number: u32, form: &Form) -> Option<&[u32]> {
        Some(&self.words[*self.starts.get(&(slot, number | 1))?..][..form.numbers()])
    }
}

impl Scene {
    /// To be called after a capture, with the slots of the peers' entities.
    pub fn claim(&mut self, store: &Store, viewers: Vec<usize>) {
        let Claims { mut slots, mut starts, mut words } = std::mem::take(&mut self.claims);
        slots.clear();
        starts.clear();
        words.clear();
        for viewer in viewers {
            let mut owned = vec![viewer];
            if self.are_ancestors_owners {
                self.family.descend(viewer, |slot| {
                    owned.add(slot);
                    true
                });
            }
            slots.room_for(1).insert(viewer, owned);
        }
        for (slot, &owner) in self.owners.0.iter().enumerate().filter(|it| *it.1 > 0.0) {
            let owner = self.find(owner).filter(|&it| it != slot);
            owner.and_then(|it| slots.get_mut(&it)).into_iter().for_each(|it| it.add(slot));
        }
        for owned in slots.values_mut() {
            owned.retain(|&slot| {
                let mut is_predicted = false;
                for &(number, ..) in &self.layouts.get(self.heads[slot].layout).forms {
                    let form = &self.forms[number as usize | 1];
                    let found = store.row_of(form.component, slot - self.first_entity);
                    let Some((table, row)) = found.filter(|_| form.is_predicted) else { continue };
                    is_predicted = true;
                    let (start, first) = (words.len(), table.positions_of(form.component).start);
                    starts.room_for(1).insert((slot, number | 1), start);
                    words.resize_to(start + form.numbers(), 0);
                    let column = |field| table.column(first + field).bytes;
                    form.put_numbers(column, &[(row as u32, 0)], &mut words[start..]);
                }
                is_predicted
            });
        }
        self.claims = Claims { slots, starts, words };
    }
}
