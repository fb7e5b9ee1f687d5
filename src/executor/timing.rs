//! How long each thread worked on each kernel, for traces.

use std::collections::BTreeMap;
use std::time::Duration;

use super::pool::this_thread;
use crate::host::Instant;

/// One call of a kernel.
pub struct Stint {
    /// 0 is the calling thread.
    thread: usize,
    /// The kernel's place in its wave.
    kernel: usize,
    started: Instant,
    length: Duration,
}

impl Stint {
    pub fn until_now(kernel: usize, started: Instant) -> Self {
        Self { thread: this_thread(), kernel, started, length: started.elapsed() }
    }
}

pub struct Timings {
    origin: Instant,
    /// The kernels of the waves so far.
    kernels: usize,
    /// In fours: a kernel's place in its batch, a thread, a start and a length in milliseconds.
    pub words: Vec<f64>,
    /// How many events each kernel sent from each of its sites.
    pub sent: BTreeMap<(usize, usize), u32>,
}

fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

impl Timings {
    pub fn from_now() -> Self {
        Self { origin: Instant::now(), kernels: 0, words: Vec::new(), sent: BTreeMap::new() }
    }

    /// The calling thread has been making a kernel's calls until now.
    pub fn add_calls(&mut self, kernel: usize, since: Instant) {
        self.words.extend([
            kernel as f64,
            0.0,
            millis(since - self.origin),
            millis(since.elapsed()),
        ]);
    }

    /// A wave's kernels take turns on each tile. A thread's totals are laid end to end instead,
    /// from when it began.
    pub fn add_wave(&mut self, kernels: usize, stints: &[Stint]) {
        let mut threads = BTreeMap::<usize, (Instant, Vec<Duration>)>::new();
        for stint in stints {
            let (began, totals) = threads
                .entry(stint.thread)
                .or_insert_with(|| (stint.started, vec![Duration::ZERO; kernels]));
            *began = stint.started.min(*began);
            totals[stint.kernel] += stint.length;
        }
        for (thread, (began, totals)) in threads {
            let mut start = began - self.origin;
            for (total, kernel) in totals.into_iter().zip(self.kernels..) {
                if !total.is_zero() {
                    self.words.extend([kernel as f64, thread as f64, millis(start), millis(total)]);
                }
                start += total;
            }
        }
        self.kernels += kernels;
    }
}
