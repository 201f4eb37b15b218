//! Serves `pulumirpc.Callbacks` on loopback, to callers that hold one of its random tokens.

use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use parking_lot::RwLock;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tonic::body::Body;
use tonic::codegen::{BoxFuture, Service, http};
use tonic::server::{Grpc, UnaryService};
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Response, Status};

use super::messages::{Callback, CallbackRequest, CallbackResponse};

/// The engine's own limit is 400 MiB.
const LARGEST_MESSAGE: usize = 512 << 20;

/// A burst of quick callbacks would start hundreds of threads, so they take turns. One that waits gives up its turn.
const TURNS: usize = 2;
const LONGEST_TURN: Duration = Duration::from_millis(3);

/// Answers one kind of callback. It runs on a thread of its own, so it may block.
pub(crate) type Handler = Arc<dyn Fn(Bytes) -> Result<Bytes, Status> + Send + Sync>;

/// The callback server.
#[derive(Clone)]
pub(crate) struct Server {
    pub(crate) address: String,
    handlers: Arc<RwLock<std::collections::HashMap<String, Handler>>>,
    turns: Arc<Semaphore>,
}

impl Server {
    pub(crate) fn start(runtime: &Handle) -> std::io::Result<Self> {
        let _context = runtime.enter();
        let incoming = TcpIncoming::bind(([127, 0, 0, 1], 0).into())?.with_nodelay(Some(true));
        let server = Self {
            address: incoming.local_addr()?.to_string(),
            handlers: Arc::default(),
            turns: Arc::new(Semaphore::new(TURNS)),
        };
        // A limit on streams would make callbacks that wait for each other wait for ever.
        let builder = tonic::transport::Server::builder().max_concurrent_streams(u32::MAX);
        runtime.spawn(builder.serve_with_incoming(server.clone(), incoming));
        Ok(server)
    }

    /// Gives a handler a fresh token.
    pub(crate) fn add(&self, handler: Handler) -> std::io::Result<Callback> {
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|error| std::io::Error::other(error.to_string()))?;
        let token = data_encoding::HEXLOWER.encode(&random);
        self.handlers.write().insert(token.clone(), handler);
        Ok(Callback { target: self.address.clone(), token, accepts_byte_string: true })
    }
}

impl UnaryService<CallbackRequest> for Server {
    type Response = CallbackResponse;
    type Future = BoxFuture<Response<CallbackResponse>, Status>;

    fn call(&mut self, request: Request<CallbackRequest>) -> Self::Future {
        let request = request.into_inner();
        let handler = self.handlers.read().get(&request.token).cloned();
        let turns = self.turns.clone();
        Box::pin(async move {
            let handler = handler.ok_or_else(|| Status::unauthenticated("unknown token"))?;
            let turn = turns.acquire().await;
            let mut work = tokio::task::spawn_blocking(move || handler(request.request));
            let in_time = tokio::time::timeout(LONGEST_TURN, &mut work).await;
            drop(turn);
            let answer = match in_time {
                Ok(answer) => answer,
                Err(_) => work.await,
            };
            Ok(Response::new(CallbackResponse {
                response: answer.map_err(|_| Status::internal("replaceguard stopped"))??,
            }))
        })
    }
}

impl Service<http::Request<Body>> for Server {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<Self::Response, Infallible>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        let server = self.clone();
        Box::pin(async move {
            Ok(match request.uri().path() {
                "/pulumirpc.Callbacks/Invoke" => {
                    Grpc::new(tonic_prost::ProstCodec::default())
                        .max_decoding_message_size(LARGEST_MESSAGE)
                        .unary(server, request)
                        .await
                }
                "/pulumirpc.Engine/Log" => Grpc::new(tonic_prost::ProstCodec::default()).unary(Discard, request).await,
                _ => Status::unimplemented("").into_http(),
            })
        })
    }
}

/// The guard's own plugins log here. The engine's copies of them already say the same to the user.
struct Discard;

impl UnaryService<()> for Discard {
    type Response = ();
    type Future = std::future::Ready<Result<Response<()>, Status>>;

    fn call(&mut self, _: Request<()>) -> Self::Future {
        std::future::ready(Ok(Response::new(())))
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::wire::Client;

    fn echo(token: Option<&str>, payload: Vec<u8>) -> Result<CallbackResponse, Status> {
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let server = Server::start(runtime.handle()).unwrap();
        let callback = server.add(Arc::new(Ok)).unwrap();
        let client = Client::new(&server.address, runtime.handle(), Duration::from_secs(60)).unwrap();
        client.call(
            "/pulumirpc.Callbacks/Invoke",
            CallbackRequest { token: token.map_or(callback.token, Into::into), request: payload.into() },
        )
    }

    #[test]
    fn a_caller_without_the_token_is_refused() {
        for token in ["", "transform", "00000000000000000000000000000000"] {
            assert_eq!(echo(Some(token), vec![1]).unwrap_err().code(), tonic::Code::Unauthenticated);
        }
    }

    #[test]
    fn callbacks_that_wait_for_each_other_are_all_answered() {
        const CALLERS: usize = 20 * TURNS;
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let (server, all_here) = (Server::start(runtime.handle()).unwrap(), std::sync::Barrier::new(CALLERS));
        let callback = server.add(Arc::new(move |_| Ok(vec![all_here.wait().is_leader().into()].into()))).unwrap();
        let client = Client::new(&server.address, runtime.handle(), Duration::from_secs(60)).unwrap();
        let call = || {
            let request = CallbackRequest { token: callback.token.clone(), request: Bytes::new() };
            client.call::<_, CallbackResponse>("/pulumirpc.Callbacks/Invoke", request).unwrap().response[0]
        };
        let leaders: u8 = std::thread::scope(|scope| {
            let callers: Vec<_> = (0..CALLERS).map(|_| scope.spawn(call)).collect();
            callers.into_iter().map(|caller| caller.join().unwrap()).sum()
        });
        assert_eq!(leaders, 1);
    }

    #[test]
    fn a_message_far_above_the_default_limit_is_answered() {
        assert_eq!(echo(None, vec![7; 40 << 20]).unwrap().response.len(), 40 << 20);
    }
}
