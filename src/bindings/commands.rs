//! The two ends of a world's command queue.

use std::cell::RefCell;

use napi_derive::napi;

use super::values::Text;
use crate::commands::{Connection, Queue};
use crate::error::{Error, Result};
use crate::growth::{Collect, caught};

#[napi]
pub struct CommandQueue(RefCell<Option<Queue>>);

#[napi]
impl CommandQueue {
    #[napi(constructor, catch_unwind)]
    pub fn new(limit: u32) -> Self {
        Self(RefCell::new(Some(Queue::new(limit as usize))))
    }

    fn with<T>(&self, use_queue: impl FnOnce(&mut Queue) -> Result<T>) -> napi::Result<T> {
        Ok(use_queue(self.0.borrow_mut().as_mut().ok_or(Error::Disposed)?)?)
    }

    #[napi(catch_unwind)]
    pub fn port(&self) -> napi::Result<u32> {
        self.with(|queue| Ok(queue.port()))
    }

    #[napi(catch_unwind)]
    pub fn size(&self) -> napi::Result<u32> {
        self.with(|queue| Ok(queue.len() as u32))
    }

    /// Returns whether a place was needed.
    #[napi(catch_unwind)]
    pub fn hold_place(&self, despawned: Option<f64>) -> napi::Result<bool> {
        self.with(|queue| queue.hold_place(despawned))
    }

    #[napi(catch_unwind)]
    pub fn set_held(&self, count: u32) -> napi::Result<()> {
        self.with(|queue| {
            queue.set_held(count as usize);
            Ok(())
        })
    }

    /// With the place of the first. An empty text stands for the host's next command.
    #[napi(catch_unwind)]
    pub fn take(&self) -> napi::Result<(u32, Vec<String>)> {
        self.with(Queue::take)
    }

    #[napi(catch_unwind)]
    pub fn reply(
        &self,
        place: u32,
        entity: f64,
        refusal: Option<(String, String)>,
    ) -> napi::Result<bool> {
        self.with(|queue| Ok(queue.reply(place, refusal.map_or(Ok(entity), Err))))
    }

    #[napi(catch_unwind)]
    pub fn dispose(&self) {
        self.0.take();
    }
}

#[napi(object, object_from_js = false)]
pub struct TicketReply {
    pub ticket: u32,
    pub entity: Option<f64>,
    /// A code and a message.
    pub refusal: Option<(String, String)>,
}

#[napi]
pub struct CommandConnection(Connection);

#[napi]
impl CommandConnection {
    #[napi(constructor, catch_unwind)]
    pub fn new(port: u32) -> napi::Result<Self> {
        Ok(Self(Connection::to(port)?))
    }

    #[napi(catch_unwind)]
    pub fn is_open(&self) -> bool {
        self.0.is_open()
    }

    #[napi(catch_unwind)]
    pub fn send(
        &self,
        #[napi(ts_arg_type = "string")] text: Text,
        ticket: Option<u32>,
        despawned: Option<f64>,
    ) -> napi::Result<()> {
        Ok(self.0.send(text.0, ticket, despawned)?)
    }

    #[napi(catch_unwind)]
    pub fn take_replies(&self) -> napi::Result<Vec<TicketReply>> {
        let replies = self.0.take_replies().map(|(ticket, outcome)| TicketReply {
            ticket,
            entity: outcome.as_ref().ok().copied(),
            refusal: outcome.err(),
        });
        Ok(caught(|| replies.listed())?)
    }
}
