//! gRPC and protobuf: the parts of Pulumi's protocol that the guard speaks.

mod client;
pub(crate) mod messages;
pub(crate) mod patch;
mod server;
pub(crate) mod values;

pub(crate) use client::Client;
pub(crate) use server::{Handler, Server};
