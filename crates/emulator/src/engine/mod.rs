//! The engines. The world decides what happens to each message; an engine only carries it out.

mod actors;
mod channels;
mod direct;
mod live;

use std::fmt;
use std::str::FromStr;

use hustings_protocol::{Context, NodeId, Protocol};

use crate::error::refuse;
use crate::world::World;
use crate::{Error, Pause, Result};
use actors::Actors;
pub use live::Door;
use live::Live;

/// What runs the handlers. The two on the virtual clock write the same trace for one seed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    /// A tokio task for each node and an mpsc channel for each busy link, on a virtual clock.
    #[default]
    Actors,
    /// Handlers called in place, on a virtual clock. The fastest.
    Direct,
    /// The same tasks and channels on tokio's multi-threaded runtime and the real clock. A live
    /// run does not replay.
    Live,
}

/// The world of a run. It is empty only while an engine's tasks have it on loan.
pub(crate) type Home<P> = Option<Box<World<P>>>;

pub(crate) enum Driver<P: Protocol> {
    Actors(Actors<P>),
    Direct(Context<P>),
    Live(Live<P>),
}

impl<P: Protocol> Driver<P> {
    pub(crate) fn new(engine: Engine) -> Result<Self> {
        Ok(match engine {
            Engine::Actors => Self::Actors(Actors::new()),
            Engine::Direct => Self::Direct(blank_context()),
            Engine::Live => Self::Live(Live::new()?),
        })
    }

    pub(crate) fn engine(&self) -> Engine {
        match self {
            Self::Actors(_) => Engine::Actors,
            Self::Direct(_) => Engine::Direct,
            Self::Live(_) => Engine::Live,
        }
    }

    /// Runs to the world's goal. If the future is dropped, the world comes home as it then is.
    pub(crate) async fn run(&mut self, home: &mut Home<P>) -> Pause {
        match self {
            Self::Actors(actors) => actors.run(home).await,
            Self::Direct(cx) => direct::run(home, cx),
            Self::Live(live) => live.run(home).await,
        }
    }

    /// Needs no runtime, and so works inside one too: no engine waits on the caller's.
    pub(crate) fn run_blocking(&mut self, home: &mut Home<P>) -> Pause {
        match self {
            Self::Direct(cx) => direct::run(home, cx),
            _ => pollster::block_on(self.run(home)),
        }
    }
}

/// The world makes it a node's context before each turn.
fn blank_context<P: Protocol>() -> Context<P> {
    Context::new(NodeId(0), 0)
}

impl FromStr for Engine {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "actors" => Ok(Self::Actors),
            "direct" => Ok(Self::Direct),
            "live" => Ok(Self::Live),
            _ => refuse!("the engines are actors, direct and live"),
        }
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Actors => "actors",
            Self::Direct => "direct",
            Self::Live => "live",
        })
    }
}
