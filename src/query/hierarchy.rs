//! Orders rows by their depth under an exclusive, acyclic relation.

use super::rows::Row;
use crate::growth::{Collect, Grow, repeated, zeroed};
use crate::store::entities::{Handle, Slots};
use crate::store::sets::Set;

const UNKNOWN: u32 = u32::MAX;

/// How many live ancestors each row's entity has. Each pair is followed once.
pub fn depths(rows: &[Row], relation: &Set, pairs: usize, slots: Slots) -> Vec<u32> {
    // A few rows of a large relation climb alone, rather than pay for a note on every pair.
    let mut known = repeated(UNKNOWN, if rows.len() < 8 { 0 } else { pairs });
    let mut path = Vec::new();
    let parent = |entity: Handle| {
        let pair = relation.first_row(entity)?;
        Some((pair, relation.target_at(pair).filter(|&target| slots.alive(target).is_some())?))
    };
    let depth_of = |row: &Row| {
        let (mut entity, mut depth) = (row.entity, 0);
        while let Some((pair, target)) = parent(entity).filter(|_| path.len() < pairs) {
            if let Some(&noted) = known.get(pair).filter(|&&noted| noted != UNKNOWN) {
                depth = noted;
                break;
            }
            path.add(pair);
            entity = target;
        }
        for pair in path.drain(..).rev() {
            depth += 1;
            known.get_mut(pair).into_iter().for_each(|noted| *noted = depth);
        }
        depth
    };
    rows.iter().map(depth_of).listed()
}

/// `order` with the shallow ones first, and otherwise as it is; without those past `max_depth`.
/// Also gives where each depth ends in it.
pub fn parents_first(
    order: impl Iterator<Item = u32> + Clone,
    depths: &[u32],
    max_depth: u32,
) -> (Vec<u32>, Vec<usize>) {
    let order = order.map(|place| (place, depths[place as usize])).filter(|it| it.1 <= max_depth);
    let mut starts = zeroed::<usize>(order.clone().map(|it| it.1 as usize + 2).max().unwrap_or(1));
    order.clone().for_each(|(_, depth)| starts[depth as usize + 1] += 1);
    (1..starts.len()).for_each(|depth| starts[depth] += starts[depth - 1]);
    let mut sorted = zeroed(starts[starts.len() - 1]);
    for (place, depth) in order {
        sorted[starts[depth as usize]] = place;
        starts[depth as usize] += 1;
    }
    starts.pop();
    (sorted, starts)
}
