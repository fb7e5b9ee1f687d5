//! Kernels that can run together, since none reads other rows of a field that one of them writes.

use hashbrown::HashSet;

use super::bound::BoundKernel;
use super::chain_cache::ChainCache;
use super::nearby::GridCopies;
use super::pace::Pace;

#[derive(Default)]
pub struct Wave {
    /// The place of its first kernel in the batch.
    pub first: usize,
    pub kernels: Vec<BoundKernel>,
    /// Whether any reads beyond its row.
    pub reaches: bool,
    /// For each kernel's searches.
    pub copies: Vec<Vec<GridCopies>>,
    pub chains: ChainCache,
    pub pace: Pace,
}

pub fn waves_of(kernels: Vec<BoundKernel>) -> Vec<Wave> {
    let mut waves: Vec<Wave> = Vec::new();
    let (mut written, mut looked_at) = (HashSet::new(), HashSet::new());
    for (place, kernel) in kernels.into_iter().enumerate() {
        // One that searches takes its rows in an order of its own.
        let can_share = |it: &BoundKernel| it.searched().is_none();
        let joins = waves.last().is_some_and(|wave| can_share(&wave.kernels[0]))
            && can_share(&kernel)
            && !kernel.looked_at().any(|field| written.contains(&field))
            && !kernel.written().any(|field| looked_at.contains(&field));
        if !joins {
            waves.push(Wave { first: place, ..Wave::default() });
            (written, looked_at) = Default::default();
        }
        written.extend(kernel.written());
        looked_at.extend(kernel.looked_at());
        let wave = waves.last_mut().expect("the first kernel begins one");
        wave.reaches |= !kernel.kernel.code.sources().is_empty();
        wave.copies.push(Vec::new());
        wave.kernels.push(kernel);
    }
    waves
}
