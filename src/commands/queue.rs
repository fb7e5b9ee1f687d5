//! One queue for the host and every worker, so that commands keep the order in which they were given.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use crossbeam_channel::{Receiver, Sender, unbounded};
use hashbrown::{HashMap, HashSet};

use crate::error::{Error, Result};
use crate::growth::{Reserve, admit, caught};
use crate::store::entities::Handle;

/// Of text that waits.
const MAX_BYTES: usize = 256 << 20;

/// The spawned entity, or an error's code and message.
type Outcome = std::result::Result<Handle, (String, String)>;
/// With the ticket's number.
type Reply = (u32, Outcome);

struct Command {
    /// Empty for one of the host's, which JavaScript has kept.
    text: String,
    /// Who waits for the entity that it spawns.
    ticket: Option<(u32, Sender<Reply>)>,
}

#[derive(Default)]
struct Load {
    commands: usize,
    bytes: usize,
    /// The commands that wait with the host, outside the channel, since a restore.
    held: usize,
    /// The entities whose despawns were let in past the limit. Each needs only one.
    overflow: HashSet<u64>,
}

/// The channel itself has no bound, because a despawn is never refused.
struct Inlet {
    sender: Sender<Command>,
    limit: usize,
    load: Mutex<Load>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Inlet {
    /// Returns whether it was queued, which a repeated despawn need not be.
    fn send(&self, command: Command, despawned: Option<Handle>) -> Result<bool> {
        admit(size_of::<Command>())?;
        let mut load = lock(&self.load);
        let Load { commands, bytes, held, .. } = *load;
        let commands = commands + held;
        if commands >= self.limit || bytes + command.text.len() > MAX_BYTES {
            let Some(entity) = despawned else {
                return Err(Error::QueueFull(format!(
                    "the command queue is full, with {commands} commands of {bytes} bytes: step the world, give fewer, or raise maxCommands"
                )));
            };
            if !caught(|| load.overflow.room_for(1).insert(entity.to_bits()))? {
                return Ok(false);
            }
        }
        load.commands += 1;
        load.bytes += command.text.len();
        self.sender.send(command).map_err(|_| Error::Disposed)?;
        Ok(true)
    }
}

/// The queues that workers can connect to, by their ports' numbers.
static PORTS: Mutex<BTreeMap<u32, Weak<Inlet>>> = Mutex::new(BTreeMap::new());

pub struct Queue {
    port: u32,
    inlet: Arc<Inlet>,
    receiver: Receiver<Command>,
    /// How many commands have been taken, and so the place of the next.
    taken: u32,
    /// Of those that are taken and not answered yet, by their places.
    tickets: HashMap<u32, (u32, Sender<Reply>)>,
}

impl Queue {
    pub fn new(limit: usize) -> Self {
        static MADE: AtomicU32 = AtomicU32::new(0);
        let (port, (sender, receiver)) = (MADE.fetch_add(1, Ordering::Relaxed), unbounded());
        let inlet = Arc::new(Inlet { sender, limit, load: Mutex::default() });
        lock(&PORTS).insert(port, Arc::downgrade(&inlet));
        Self { port, inlet, receiver, taken: 0, tickets: HashMap::new() }
    }

    pub fn port(&self) -> u32 {
        self.port
    }

    pub fn len(&self) -> usize {
        self.receiver.len()
    }

    /// Keeps a place for one of the host's commands.
    pub fn hold_place(&self, despawned: Option<Handle>) -> Result<bool> {
        self.inlet.send(Command { text: String::new(), ticket: None }, despawned)
    }

    /// Makes so many commands that the host holds count towards the limit, until the next `take`.
    pub fn set_held(&self, held: usize) {
        lock(&self.inlet.load).held = held;
    }

    /// The place of the first, and all that waits now. Places wrap around.
    pub fn take(&mut self) -> Result<(u32, Vec<String>)> {
        let mut load = lock(&self.inlet.load);
        let (first, mut texts) = (self.taken, Vec::new());
        let most_tickets = if load.bytes == 0 { 0 } else { load.commands };
        caught(|| _ = (texts.room_for(load.commands), self.tickets.room_for(most_tickets)))?;
        *load = Load::default();
        for Command { text, ticket } in self.receiver.try_iter() {
            texts.push(text);
            self.tickets.extend(ticket.map(|ticket| (self.taken, ticket)));
            self.taken = self.taken.wrapping_add(1);
        }
        Ok((first, texts))
    }

    /// Tells a worker what became of the spawn at this place. Returns whether there was one to tell.
    pub fn reply(&mut self, place: u32, outcome: Outcome) -> bool {
        let waiting = self.tickets.remove(&place);
        waiting.is_some_and(|(ticket, sender)| sender.send((ticket, outcome)).is_ok())
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        lock(&PORTS).remove(&self.port);
    }
}

/// A worker's end of a queue.
pub struct Connection {
    inlet: Weak<Inlet>,
    replies: (Sender<Reply>, Receiver<Reply>),
}

impl Connection {
    pub fn to(port: u32) -> Result<Self> {
        let inlet = lock(&PORTS).get(&port).cloned().ok_or(Error::Disposed)?;
        Ok(Self { inlet, replies: unbounded() })
    }

    pub fn is_open(&self) -> bool {
        self.inlet.strong_count() > 0
    }

    pub fn send(&self, text: String, ticket: Option<u32>, despawned: Option<Handle>) -> Result<()> {
        if text.is_empty() {
            return Err(Error::InvalidArgument("a command cannot be empty".into()));
        }
        let ticket = ticket.map(|number| (number, self.replies.0.clone()));
        let inlet = self.inlet.upgrade().ok_or(Error::Disposed)?;
        inlet.send(Command { text, ticket }, despawned).map(|_| ())
    }

    pub fn take_replies(&self) -> impl Iterator<Item = Reply> {
        self.replies.1.try_iter()
    }
}
