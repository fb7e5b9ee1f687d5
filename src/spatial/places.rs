//! The searches of a kernel's rows, a vector of them at a time.

use std::array::from_fn;
use std::ops::Range;

use super::ball::{Ball, Passed};
use super::geometry::SQUARABLE;
use super::grid::Grid;
use super::layer::{BLOCK, Layer};
use super::vectors::{Vectors, with_vectors};
use crate::growth::Grow;

pub const LANES: usize = 8;
/// The points of a block that are listed at once.
const GROUP: usize = 4;

/// For each mask of a group, the numbers of its bits.
static BITS: [[u32; GROUP]; 1 << GROUP] = {
    let (mut table, mut mask) = ([[0; GROUP]; 1 << GROUP], 0usize);
    while mask < table.len() {
        let (mut rest, mut at) = (mask, 0);
        while rest != 0 {
            table[mask][at] = rest.trailing_zeros();
            (rest, at) = (rest & (rest - 1), at + 1);
        }
        mask += 1;
    }
    table
};

/// What each lane searches for.
#[derive(Default)]
pub struct Balls {
    pub centres: [[f64; LANES]; 3],
    pub distances: [f64; LANES],
    /// A number that is no handle leaves out nobody.
    pub except: [f64; LANES],
    pub limits: [f64; LANES],
}

/// Where each lane's results are among `Grid::entities`.
#[derive(Default)]
pub struct Places {
    /// Past a lane's count they hold any numbers.
    lists: [Vec<u32>; LANES],
    counts: [usize; LANES],
}

impl Places {
    /// Empties the lanes, for other rows.
    pub fn clear(&mut self) {
        self.counts = [0; LANES];
    }

    pub fn of(&self, lane: usize) -> &[u32] {
        &self.lists[lane][..self.counts[lane]]
    }

    /// The most results that any lane has.
    pub fn ranks(&self) -> usize {
        self.counts.into_iter().fold(0, usize::max)
    }

    fn at(&mut self, ranks: Range<usize>) -> [&[u32]; LANES] {
        self.lists.each_mut().map(|list| {
            lengthen(list, ranks.end);
            &list[ranks.clone()]
        })
    }

    /// Fills `out`, from `first` on, with each result's value among those of the whole grid.
    pub fn spread(&mut self, values: &[u64], first: usize, out: &mut [[u64; LANES]]) {
        let lists = self.at(first..out.len());
        for (rank, lanes) in out[first..].iter_mut().enumerate() {
            *lanes = from_fn(|lane| values.get(lists[lane][rank] as usize).copied().unwrap_or(0));
        }
    }

    /// The same for four words at once, which takes little longer than one would.
    pub fn spread_words(
        &mut self,
        records: &[[u32; 4]],
        first: usize,
        out: [&mut [[u32; LANES]]; 4],
    ) {
        let Some(last) = records.len().checked_sub(1) else { return };
        let ranks = first..out[0].len();
        let (lists, count) = (self.at(ranks.clone()), ranks.len());
        with_vectors!(|vectors| {
            let lists = lists.map(|list| &list[..count]);
            let [a, b, c, d] = out.map(|it| &mut it[first..][..count]);
            for rank in 0..count {
                let found = from_fn(|lane| &records[last.min(lists[lane][rank] as usize)]);
                [a[rank], b[rank], c[rank], d[rank]] = vectors.transpose(found);
            }
        })
    }
}

#[inline(always)]
fn lengthen(list: &mut Vec<u32>, length: usize) {
    #[cold]
    fn grow(list: &mut Vec<u32>, length: usize) {
        list.resize_to(length.next_power_of_two().max(64), 0);
    }
    if list.len() < length {
        grow(list, length);
    }
}

/// Without a branch: each group is written whole, and the next begins where its results end.
#[inline(always)]
fn append(list: &mut Vec<u32>, count: &mut usize, first_place: usize, passed: Passed) {
    lengthen(list, *count + BLOCK);
    let room: &mut [u32; BLOCK] = list[*count..].first_chunk_mut().expect("it has been lengthened");
    for group in (0..BLOCK).step_by(GROUP) {
        let before = (passed.mask & ((1 << group) - 1)).count_ones() as usize;
        let start = (first_place + passed.start + group) as u32;
        let [a, b, c, d] = BITS[(passed.mask >> group) as usize % BITS.len()];
        room[before..][..GROUP].copy_from_slice(&[start + a, start + b, start + c, start + d]);
    }
    *count += passed.count();
}

impl Grid {
    /// Searches for each of `lanes`. The others keep their results.
    pub fn places_within(
        &self,
        balls: &Balls,
        lanes: impl Iterator<Item = usize>,
        places: &mut Places,
    ) {
        with_vectors!(|vectors| match &self.layers[..] {
            [layer] if layer.is_plane() && layer.max_radius == 0.0 => {
                self.search_plane::<false>(vectors, layer, balls, lanes, places)
            }
            [layer] if layer.is_plane() => {
                self.search_plane::<true>(vectors, layer, balls, lanes, places)
            }
            _ => lanes.for_each(|lane| self.search_lane(balls, lane, places)),
        })
    }

    /// The usual grid. The cells of all lanes are worked out together.
    #[inline(always)]
    fn search_plane<const SIZED: bool>(
        &self,
        vectors: impl Vectors,
        layer: &Layer,
        balls: &Balls,
        lanes: impl Iterator<Item = usize>,
        places: &mut Places,
    ) {
        let Balls { centres: [x, y, _], distances, except, limits } = balls;
        let [[left, right], [top, bottom]] = layer.cells_around([x, y], distances);
        for lane in lanes.map(|lane| lane % LANES) {
            let (centre, distance) = ([x[lane], y[lane], 0.0], distances[lane]);
            let is_plain = (distance >= 0.0)
                & (centre[0].abs() + centre[1].abs() + distance + layer.max_radius <= SQUARABLE);
            let rows = top[lane] as usize..bottom[lane] as usize + 1;
            if !is_plain || rows.len() > Layer::FEW_ROWS {
                self.search_lane(balls, lane, places);
                continue;
            }
            let ball = Ball { centre, distance, except: except[lane] };
            let (list, mut count, limit) =
                (&mut places.lists[lane], 0, limits[lane] as u32 as usize);
            for row in rows {
                let run = layer.run(row, left[lane] as usize..right[lane] as usize + 1);
                let goes_on = ball.scan_run::<false, SIZED, false>(
                    vectors,
                    &layer.points,
                    run,
                    #[inline(always)]
                    |passed| {
                        append(list, &mut count, 0, passed);
                        count < limit
                    },
                );
                if !goes_on {
                    break;
                }
            }
            places.counts[lane] = count.min(limit);
        }
    }

    #[inline(never)]
    fn search_lane(&self, balls: &Balls, lane: usize, places: &mut Places) {
        let (list, mut count, limit) = (&mut places.lists[lane], 0, balls.limits[lane] as usize);
        self.search(
            balls.centres.map(|axis| axis[lane]),
            balls.distances[lane],
            Some(balls.except[lane]),
            #[inline(always)]
            |layer, passed| {
                append(list, &mut count, layer.first_place, passed);
                count < limit
            },
        );
        places.counts[lane] = count.min(limit);
    }
}
