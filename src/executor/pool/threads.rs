//! A pool's threads, which exist only while there is work for them. So a pool that is forgotten, or
//! whose worlds are, holds none, however late the garbage collector comes.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{io, mem};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result};
use crate::growth::admit;

/// Rust's default stack of 2 MiB, and what the allocator sets aside for a new thread.
const THREAD_BYTES: usize = 2304 << 10;
const TIMER_STACK_BYTES: usize = 128 << 10;
/// Threads end after one whole such period without work, and refused ones are asked for again.
const IDLE_PERIOD: Duration = Duration::from_secs(2);

pub struct Threads {
    count: usize,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
enum State {
    #[default]
    Stopped,
    Running(Running),
    Refused(Instant),
}

/// Dropping it ends the threads and waits for them. The fields drop in the order that this needs.
struct Running {
    pool: Arc<ThreadPool>,
    has_worked: bool,
    _keeps_timer: mpsc::Sender<()>,
    _threads: Joined,
}

#[derive(Default)]
struct Joined(Vec<JoinHandle<()>>);

impl Drop for Joined {
    fn drop(&mut self) {
        let current = thread::current().id();
        for other in self.0.drain(..).filter(|it| it.thread().id() != current) {
            // A task's panic has gone to its caller already.
            let _ = other.join();
        }
    }
}

/// From 1 in a pool, and 0 for any other.
pub fn this_thread() -> usize {
    rayon::current_thread_index().map_or(0, |index| index + 1)
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Threads {
    /// Tries them out, so that whoever asks for too many is told.
    pub fn new(count: usize) -> Result<Self> {
        let threads = Self { count, state: Arc::default() };
        if count > 0 {
            drop(threads.start()?);
        }
        Ok(threads)
    }

    /// Nothing if the system refuses them, which only makes the caller do all the work.
    pub fn running(&self) -> Option<Arc<ThreadPool>> {
        let mut state = lock(&self.state);
        match *state {
            State::Running(_) => {}
            State::Refused(when) if when.elapsed() < IDLE_PERIOD => {}
            _ => *state = self.start().map_or(State::Refused(Instant::now()), State::Running),
        }
        let State::Running(running) = &mut *state else { return None };
        running.has_worked = true;
        Some(running.pool.clone())
    }

    pub fn stop(&self) {
        // The timer may be waiting for the lock, so it is not held while they are joined.
        let stopped = mem::take(&mut *lock(&self.state));
        drop(stopped);
    }

    fn start(&self) -> Result<Running> {
        // Threads would otherwise start until one failed, and leave V8 no memory.
        admit(self.count * THREAD_BYTES)?;
        self.spawn().map_err(|cause| {
            let threads = self.count + 1;
            Error::Unsupported(format!(
                "could not start {threads} threads ({cause}): ask for fewer"
            ))
        })
    }

    fn spawn(&self) -> io::Result<Running> {
        let named = |name: String| thread::Builder::new().name(name);
        let mut threads = Joined::default();
        let builder = ThreadPoolBuilder::new().num_threads(self.count).spawn_handler(|it| {
            threads.0.push(named(format!("colonnade-{}", it.index())).spawn(|| it.run())?);
            Ok(())
        });
        let pool = Arc::new(builder.build().map_err(io::Error::other)?);
        let ((keeps_timer, ended), state) = (mpsc::channel(), Arc::downgrade(&self.state));
        let timer = named("colonnade-idle".into()).stack_size(TIMER_STACK_BYTES);
        threads.0.push(timer.spawn(move || stop_when_idle(&state, &ended))?);
        Ok(Running { pool, has_worked: true, _keeps_timer: keeps_timer, _threads: threads })
    }
}

fn stop_when_idle(state: &Weak<Mutex<State>>, ended: &mpsc::Receiver<()>) {
    while ended.recv_timeout(IDLE_PERIOD) == Err(RecvTimeoutError::Timeout) {
        let Some(state) = state.upgrade() else { return };
        let mut state = lock(&state);
        if let State::Running(running) = &mut *state
            && !mem::take(&mut running.has_worked)
        {
            let stopped = mem::take(&mut *state);
            drop(state);
            drop(stopped);
        }
    }
}
