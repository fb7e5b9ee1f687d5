//! Sorts a query's picked rows into groups that one call of a kernel can take.

use hashbrown::HashMap;

use super::bound::BoundKernel;
use super::chain::{Chain, Piece, Rows};
use super::launch::Launch;
use super::listed::Group;
use crate::error::{Error, Result};
use crate::growth::{Collect, Grow, zeroed};
use crate::kernel::Input;
use crate::query::{Argument, Row, Selection};
use crate::store::column::Column;
use crate::store::entities::Handle;
use crate::store::memory::{BlockId, cells_of};
use crate::store::{Store, Table};

/// Pieces of the chains, in layers that run one after another.
#[derive(Default)]
pub struct Layers {
    pub pieces: Vec<Piece>,
    pub ends: Vec<usize>,
}

impl Layers {
    /// Puts all pieces in one.
    pub fn make_one(&mut self) {
        self.ends.clear();
        self.ends.push(self.pieces.len());
    }
}

/// A block that a chain points into, and the way to find it again.
pub struct Anchor {
    argument: Argument,
    row: Row,
    block: BlockId,
}

impl Anchor {
    pub fn holds(&self, store: &Store) -> bool {
        let place = Selection::locate(store, self.argument, &self.row);
        place.is_some_and(|(table, _)| table.block().id() == self.block)
    }
}

/// The arguments whose values are not in the entity's table.
fn aside(selection: &Selection) -> impl Iterator<Item = Argument> {
    selection.arguments().iter().copied().filter(|it| !matches!(it, Argument::InTable(_)))
}

fn group_rows(selection: &Selection, store: &Store, layer_ends: &[usize]) -> (Vec<Group>, Layers) {
    let (mut groups, mut layers) = (Vec::<Group>::new(), Layers::default());
    // A table's number, and then whether each argument that lies elsewhere is present.
    let mut numbers = HashMap::<Vec<u32>, usize>::new();
    let (mut key, mut last_key, mut places) = (Vec::new(), Vec::new(), Vec::new());
    let (mut chain, mut first) = (0, 0);
    let is_alike = |a: &Row, b: &Row| a.table == b.table;
    let longest_run = if aside(selection).count() == 0 { usize::MAX } else { 1 };
    for &end in layer_ends {
        let (first_turn, first_piece) = (first as u32, layers.pieces.len());
        for run in
            selection.rows()[first..end].chunk_by(is_alike).flat_map(|it| it.chunks(longest_run))
        {
            places.clear();
            places.extend(
                aside(selection).map(|it| selection.place(store, it, &run[0]).map(|it| it.1)),
            );
            key.clear();
            key.push(run[0].table.0);
            key.extend(places.iter().map(|it| u32::from(it.is_some())));
            if key != last_key {
                chain = *numbers.entry_ref(&key[..]).or_insert(groups.len());
                std::mem::swap(&mut key, &mut last_key);
            }
            if chain == groups.len() {
                groups.add(Group { lists: vec![Vec::new(); 1 + places.len()], ..Group::default() });
            }
            let Group { turns, lists, .. } = &mut groups[chain];
            if turns.last().is_none_or(|&turn| turn < first_turn) {
                layers.pieces.add(Piece { chain, rows: turns.len()..0 });
            }
            turns.add_all(first as u32..(first + run.len()) as u32);
            lists[0].add_all(run.iter().map(|row| row.row));
            for (list, place) in lists[1..].iter_mut().zip(&places) {
                list.add_all(place.map(|row| row as u32));
            }
            first += run.len();
        }
        for piece in &mut layers.pieces[first_piece..] {
            piece.rows.end = groups[piece.chain].turns.len();
        }
        layers.ends.add(layers.pieces.len());
    }
    (groups, layers)
}

/// The rows that have been listed for writing, by table and component.
#[derive(Default)]
struct Claims(HashMap<(*const Table, u32), Vec<u64>>);

impl Claims {
    /// Rows are found through shared memory, where two entities may have been given the same one.
    fn claim(&mut self, table: &Table, component: u32, rows: &[u32]) -> Option<()> {
        let words = || zeroed(table.count().div_ceil(64));
        let claimed = self.0.entry((table, component)).or_insert_with(words);
        rows.iter().try_for_each(|&row| {
            let (word, bit) = (claimed.get_mut(row as usize / 64)?, 1 << (row % 64));
            (std::mem::replace(word, *word | bit) & bit == 0).then_some(())
        })
    }
}

fn chain_for(
    mut group: Group,
    bound: &BoundKernel,
    selection: &Selection,
    store: &Store,
    claims: &mut Claims,
    anchors: &mut Vec<Anchor>,
) -> Result<Chain> {
    let corrupt = || Error::Corrupt("a row that is not there, or that two entities share");
    let (first, mut lists_aside) = (&selection.rows()[group.turns[0] as usize], 0);
    let homes = selection.arguments().iter().map(|&argument| {
        let is_aside = !matches!(argument, Argument::InTable(_));
        lists_aside += usize::from(is_aside);
        let (table, _) = selection.place(store, argument, first)?;
        anchors.add(Anchor { argument, row: *first, block: table.block().id() });
        Some((table, if is_aside { lists_aside } else { 0 }))
    });
    let homes: Vec<_> = homes.collect();
    for ((home, param), component) in
        homes.iter().zip(&bound.kernel.spec.params).zip(&bound.components)
    {
        let Some((table, list)) = home.filter(|_| param.writable) else { continue };
        claims.claim(table, component.0, &group.lists[list]).ok_or_else(corrupt)?;
    }

    let (inputs, count) = (bound.kernel.code.inputs(), group.turns.len());
    if inputs.contains(&Input::Entities) {
        group
            .handles
            .add_all(group.turns.iter().map(|&turn| selection.rows()[turn as usize].entity));
        group.lists.push((0..count as u32).listed());
    }
    let handles = Column { bytes: cells_of(&mut group.handles), width: size_of::<Handle>() };
    let present = homes.iter().map(Option::is_some).collect();
    let (launch, capacities) = Launch::new(bound, 0, present, |_, input| match *input {
        Input::Entities => Some(handles),
        Input::Present(_) | Input::Selected => None,
        Input::Field { param, field, .. } => {
            let (table, _) = homes[param]?;
            Some(table.column(table.position_of(bound.components[param].field(field))?))
        }
    })?;
    let lasts: Vec<_> = group.lists.iter().map(|rows| rows.iter().copied().max()).collect();
    for (input, capacity) in inputs.iter().zip(capacities) {
        let list = match *input {
            Input::Field { param, .. } => homes[param].map_or(0, |(_, list)| list),
            _ => group.lists.len() - 1,
        };
        lasts[list].filter(|&last| (last as usize) < capacity).ok_or_else(corrupt)?;
        group.list_of_input.push(list);
    }
    Ok(Chain::new(0, Rows::Picked(group), vec![launch]))
}

/// Every row that a chain lists is in its column, and none is listed twice for writing. A kernel that
/// reads its ancestors' values gets a layer for each depth.
pub fn chains_for(
    bound: &BoundKernel,
    selection: &Selection,
    store: &Store,
) -> Result<(Vec<Chain>, Layers, Vec<Anchor>)> {
    let all = [selection.rows().len()];
    let layer_ends = if bound.looks_at_own_writes() { selection.layer_ends() } else { &all };
    let (groups, layers) = group_rows(selection, store, layer_ends);
    let (mut claims, mut anchors) = Default::default();
    let chains = groups
        .into_iter()
        .map(|group| chain_for(group, bound, selection, store, &mut claims, &mut anchors));
    Ok((chains.try_listed()?, layers, anchors))
}
