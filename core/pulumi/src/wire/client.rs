//! Blocking unary gRPC calls, with a time limit.

use std::time::Duration;

use prost::Message;
use tokio::runtime::Handle;
use tonic::codegen::http::uri::PathAndQuery;
use tonic::transport::{Channel, Endpoint};
use tonic::{Request, Status};

/// A connection to the engine or to a plugin.
#[derive(Clone)]
pub(crate) struct Client {
    channel: Channel,
    runtime: Handle,
    time_limit: Duration,
}

impl Client {
    /// `address` is `HOST:PORT`, with or without a gRPC scheme. The connection is made by the first call.
    pub(crate) fn new(address: &str, runtime: &Handle, time_limit: Duration) -> Option<Self> {
        let endpoint =
            Endpoint::from_shared(format!("http://{}", address.trim_start_matches("dns:").trim_start_matches('/')))
                .ok()?;
        let _context = runtime.enter();
        Some(Self { channel: endpoint.connect_lazy(), runtime: runtime.clone(), time_limit })
    }

    /// The same connection, with another time limit if one is given.
    pub(crate) fn within(&self, time_limit: Option<Duration>) -> Self {
        Self { time_limit: time_limit.unwrap_or(self.time_limit), ..self.clone() }
    }

    pub(crate) fn call<Q: Message + 'static, A: Message + Default + 'static>(
        &self,
        method: &'static str,
        request: Q,
    ) -> Result<A, Status> {
        let mut grpc = tonic::client::Grpc::new(self.channel.clone()).max_decoding_message_size(usize::MAX);
        let call = async {
            grpc.ready().await.map_err(|error| Status::unavailable(error.to_string()))?;
            grpc.unary(Request::new(request), PathAndQuery::from_static(method), tonic_prost::ProstCodec::default())
                .await
        };
        let answer = self.runtime.block_on(async { tokio::time::timeout(self.time_limit, call).await });
        answer.map_err(|_| Status::deadline_exceeded("no answer in time"))?.map(tonic::Response::into_inner)
    }
}
