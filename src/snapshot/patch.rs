//! One run of bytes, told by what it shares with another: its _base_.
//!
//! ```text
//! | length: u32 | so many bytes of its own | from: u32 | length: u32, copied from the base | …
//! ```
//!
//! All copies together are no longer than the base, so a small patch cannot stand for a vast result.

use crate::growth::{Grow, zeroed};

/// Shorter likenesses are not worth their twelve bytes.
const BLOCK: usize = 32;
/// Odd, so that a search meets every alignment of the base's blocks.
const STRIDE: usize = 17;
/// After this many bytes that differ in place, the rest may have moved.
const LOST_AFTER: usize = 4 * BLOCK;
/// In bytes that nearly repeat, the wrong repetition gives one short copy after another. After so
/// many in a row, and whenever their number doubles, a long one is looked for.
const ASTRAY_AFTER: usize = 16;
const LONG_COPY: usize = 1024;

fn common_prefix(left: &[u8], right: &[u8]) -> usize {
    fn alike<const SIZE: usize>(left: &[u8], right: &[u8]) -> usize {
        let pairs = left.as_chunks::<SIZE>().0.iter().zip(right.as_chunks::<SIZE>().0);
        SIZE * pairs.take_while(|(left, right)| left == right).count()
    }
    let mut length = alike::<512>(left, right);
    length += alike::<16>(&left[length..], &right[length..]);
    length + alike::<1>(&left[length..], &right[length..])
}

/// Where a base has a block, by its hash. Of those with one hash it knows the first.
struct Blocks(Vec<u32>);

impl Blocks {
    fn of(base: &[u8]) -> Self {
        let mut blocks = Self(zeroed((base.len() / BLOCK).next_power_of_two()));
        for (number, block) in base.as_chunks().0.iter().enumerate().rev() {
            let place = blocks.place(block);
            blocks.0[place] = number as u32;
        }
        blocks
    }

    fn place(&self, block: &[u8; BLOCK]) -> usize {
        xxhash_rust::xxh3::xxh3_64(block) as usize & (self.0.len() - 1)
    }

    fn guess(&self, block: &[u8; BLOCK]) -> usize {
        self.0[self.place(block)] as usize * BLOCK
    }

    /// Where a long copy begins soon after `at` in the target, and where in the base.
    fn long_copy(&self, base: &[u8], target: &[u8], at: usize) -> Option<(usize, usize)> {
        (at..at + LONG_COPY).find_map(|at| {
            let wanted = target.get(at..at + LONG_COPY)?;
            let from = self.guess(wanted.first_chunk()?);
            base[from..].starts_with(wanted).then_some((at, from))
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Search {
    /// For a column, whose values change where they lie.
    InPlace,
    Anywhere,
}

/// Nothing if more than `most` of the target's bytes would be its own.
pub fn between(base: &[u8], target: &[u8], search: Search, most: usize) -> Option<Vec<u8>> {
    let (mut patch, mut blocks) = (Vec::new(), None);
    let mut put = |own: &[u8], from: usize, length: usize| {
        patch.add_slice(&(own.len() as u32).to_le_bytes());
        patch.add_slice(own);
        patch.add_slice(bytemuck::bytes_of(&[from as u32, length as u32]));
    };
    // `told` is where the last copy ended in the target, and `copied` in the base.
    let (mut at, mut told, mut copied, mut own, mut may_copy) = (0, 0, 0, 0, base.len());
    let mut short_copies = 0usize;
    while let Some(block) = target.get(at..).and_then(<[u8]>::first_chunk::<BLOCK>) {
        let is_at = |from: &usize| base.get(*from..).and_then(<[u8]>::first_chunk) == Some(block);
        let is_lost = search == Search::Anywhere && at - told >= LOST_AFTER;
        let is_astray = search == Search::Anywhere
            && at == told
            && short_copies >= ASTRAY_AFTER
            && short_copies.is_power_of_two();
        let all_blocks = || Blocks::of(base);
        let long =
            is_astray.then(|| blocks.get_or_insert_with(all_blocks).long_copy(base, target, at));
        let mut elsewhere = || blocks.get_or_insert_with(all_blocks).guess(block);
        let near = || {
            let found = Some(copied + at - told).filter(is_at);
            Some((at, found.or_else(|| is_lost.then(&mut elsewhere).filter(is_at))?))
        };
        let Some((found, from)) = long.flatten().or_else(near) else {
            at += STRIDE;
            if own + at - told > most.saturating_add(STRIDE) {
                return None;
            }
            continue;
        };
        let earlier = target[told..found].iter().rev().zip(base[..from].iter().rev());
        let back = earlier.take_while(|(left, right)| left == right).count();
        let (start, from) = (found - back, from - back);
        let length = common_prefix(&target[start..], &base[from..]).min(may_copy);
        if length < BLOCK {
            break;
        }
        put(&target[told..start], from, length);
        own += start - told;
        may_copy -= length;
        short_copies = if length < LONG_COPY { short_copies + 1 } else { 0 };
        (at, told, copied) = (start + length, start + length, from + length);
    }
    if own + target.len() - told > most {
        return None;
    }
    put(&target[told..], target.len(), 0);
    Some(patch)
}

struct Hunk<'a> {
    own: &'a [u8],
    from: usize,
    length: usize,
}

/// `None` stands for a hunk that is cut.
fn hunks(mut patch: &[u8]) -> impl Iterator<Item = Option<Hunk<'_>>> {
    fn number(patch: &mut &[u8]) -> Option<usize> {
        Some(u32::from_le_bytes(*patch.split_off(..4)?.first_chunk()?) as usize)
    }
    std::iter::from_fn(move || {
        (!patch.is_empty()).then(|| {
            let own = number(&mut patch).and_then(|length| patch.split_off(..length))?;
            Some(Hunk { own, from: number(&mut patch)?, length: number(&mut patch)? })
        })
    })
}

/// Whether every byte that it copies stays where it is, so that applying it costs only its own size.
pub fn is_in_place(patch: &[u8]) -> bool {
    let mut at = 0;
    hunks(patch).all(|hunk| {
        hunk.is_some_and(|Hunk { own, from, length }| {
            at += own.len() + length;
            length == 0 || from + length == at
        })
    })
}

/// Turns the base into the target. `None` if the patch is not one of this base.
pub fn apply(patch: &[u8], bytes: &mut Vec<u8>) -> Option<()> {
    let (mut total, mut may_copy) = (0, bytes.len());
    for hunk in hunks(patch) {
        let Hunk { own, from, length } = hunk?;
        may_copy = may_copy.checked_sub(length)?;
        (length == 0 || from.checked_add(length)? <= bytes.len()).then_some(())?;
        total += own.len() + length;
    }
    let base = (!is_in_place(patch)).then(|| std::mem::take(bytes));
    bytes.resize_to(total, 0);
    let mut at = 0;
    for Hunk { own, from, length } in hunks(patch).flatten() {
        bytes[at..][..own.len()].copy_from_slice(own);
        at += own.len();
        if let Some(base) = base.as_ref().filter(|_| length > 0) {
            bytes[at..][..length].copy_from_slice(&base[from..][..length]);
        }
        at += length;
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn noise(length: usize) -> Vec<u8> {
        (0..length).map(|at| xxhash_rust::xxh3::xxh3_64(&at.to_le_bytes()) as u8).collect()
    }

    #[test]
    fn bytes_that_have_moved_are_found() {
        let base = noise(100_000);
        let target = [&base[7..40_000], b"new", &base[40_100..]].concat();
        assert!(between(&base, &target, Search::Anywhere, usize::MAX).unwrap().len() < 100);
        assert!(between(&base, &target, Search::InPlace, 50_000).is_none());
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_patch_gives_its_target(
            edits in prop::collection::vec((0..3000usize, 0..200usize, 0..300usize, 0..3u8), 0..8),
            zeros in 0..2000usize,
        ) {
            let base = [noise(1500), vec![0; zeros]].concat();
            let mut target = base.clone();
            for (at, cut, put, byte) in edits {
                let range = at.min(target.len())..(at + cut).min(target.len());
                target.splice(range, vec![byte; if byte == 2 { cut } else { put }]);
            }
            for search in [Search::InPlace, Search::Anywhere] {
                let (patch, mut bytes) = (between(&base, &target, search, usize::MAX), base.clone());
                apply(&patch.unwrap(), &mut bytes).unwrap();
                prop_assert_eq!(&bytes, &target);
            }
        }

        #[test]
        fn any_bytes_are_refused_or_give_little(patch in prop::collection::vec(0..3u8, 0..40)) {
            let mut bytes = noise(300);
            apply(&patch, &mut bytes);
            prop_assert!(bytes.len() <= 300 + patch.len());
        }
    }
}
