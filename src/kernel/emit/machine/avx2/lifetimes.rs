//! Where in a listing each vector is written and read. A position is that of an item.

use std::ops::Range;

use hashbrown::HashMap;

use super::listing::{Arg, Item, Listing, Vector};

#[derive(Clone, Default)]
pub struct Lifetime {
    /// Its first write. None for a constant.
    pub born: Option<usize>,
    /// The last position that needs it: the end of a loop, if the next round will read it again.
    pub dies: usize,
    /// The start of the loop that writes it again.
    pub carried_by: Option<usize>,
    reads: Vec<usize>,
}

impl Lifetime {
    pub fn is_older_than(&self, position: usize) -> bool {
        self.born.is_none_or(|born| born < position)
    }

    pub fn next_read(&self, after: usize) -> Option<usize> {
        self.reads.get(self.reads.partition_point(|&read| read <= after)).copied()
    }
}

pub struct Lifetimes {
    all: Vec<Lifetime>,
    /// By the position of its start.
    loop_ends: HashMap<usize, usize>,
}

/// The vectors of an item, each with whether it is written.
fn touched(item: &Item) -> impl Iterator<Item = (Vector, bool)> {
    let args = if let Item::Instruction(_, args) = item { &args[..] } else { &[] };
    args.iter().filter_map(|arg| match *arg {
        Arg::Write(vector, _) => Some((vector, true)),
        Arg::Read(vector, _) | Arg::ReadAnywhere(vector, _) => Some((vector, false)),
        Arg::Fixed(_) => None,
    })
}

impl Lifetimes {
    pub fn of(listing: &Listing) -> Self {
        let mut all = vec![Lifetime::default(); listing.vectors];
        let mut loop_ends = HashMap::new();
        // Each open loop's start, and the older vectors that it needs.
        let mut open: Vec<(usize, Vec<Vector>)> = Vec::new();
        for (position, item) in listing.items.iter().enumerate() {
            match item {
                Item::Loop => open.push((position, Vec::new())),
                Item::Repeat => {
                    let (start, needed) = open.pop().expect("loops nest");
                    loop_ends.insert(start, position);
                    needed.into_iter().for_each(|vector| all[vector.0].dies = position);
                }
                _ => {}
            }
            for (vector, written) in touched(item) {
                let life = &mut all[vector.0];
                life.dies = position;
                match (written, life.born) {
                    (false, _) => life.reads.push(position),
                    (true, None) => life.born = Some(position),
                    (true, Some(_)) => life.carried_by = open.last().map(|&(start, _)| start),
                }
                if let Some((_, needed)) = open.iter_mut().find(|it| life.is_older_than(it.0)) {
                    needed.push(vector);
                }
            }
        }
        Self { all, loop_ends }
    }

    pub fn get(&self, vector: Vector) -> &Lifetime {
        &self.all[vector.0]
    }

    pub fn loop_at(&self, start: usize) -> Range<usize> {
        start..self.loop_ends[&start]
    }

    /// The older vectors that a loop touches: those that it carries, and then the most used.
    pub fn inherited(&self, listing: &Listing, body: Range<usize>) -> Vec<Vector> {
        let mut older: Vec<Vector> =
            listing.items[body.clone()].iter().flat_map(touched).map(|it| it.0).collect();
        older.retain(|&vector| self.get(vector).is_older_than(body.start));
        older.sort_unstable();
        let mut uses: Vec<&[Vector]> = older.chunk_by(Vector::eq).collect();
        uses.sort_by_key(|uses| {
            (self.get(uses[0]).carried_by != Some(body.start), std::cmp::Reverse(uses.len()))
        });
        uses.into_iter().map(|uses| uses[0]).collect()
    }

    /// The most vectors born in a loop that are alive at once.
    pub fn pressure(&self, listing: &Listing, body: Range<usize>) -> usize {
        let mut deaths = vec![0; body.len()];
        let (mut alive, mut most) = (0, 0);
        for position in body.clone() {
            for (vector, _) in touched(&listing.items[position]).filter(|it| it.1) {
                let life = self.get(vector);
                if life.born == Some(position) {
                    alive += 1;
                    deaths[life.dies.min(body.end - 1) - body.start] += 1;
                }
            }
            alive -= deaths[position - body.start];
            most = most.max(alive);
        }
        most
    }

    /// Gives each vector a slot that no other has while it lives, and counts the slots.
    pub fn share_slots(&self, mut vectors: Vec<Vector>) -> (HashMap<Vector, usize>, usize) {
        vectors.sort_by_key(|&vector| self.get(vector).born);
        let mut taken_until: Vec<usize> = Vec::new();
        let slots = vectors.into_iter().map(|vector| {
            let life = self.get(vector);
            let free = taken_until.iter().position(|&until| Some(until) < life.born);
            let slot = free.unwrap_or(taken_until.len());
            taken_until.resize(taken_until.len().max(slot + 1), 0);
            taken_until[slot] = life.dies;
            (vector, slot)
        });
        (slots.collect(), taken_until.len())
    }
}
