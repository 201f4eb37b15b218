//! A gRPC server and client for messages that the caller encodes itself.

use std::sync::Arc;
use std::task::{Context, Poll};

use prost::Message;
use prost::bytes::{Buf, BufMut};
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::codegen::{BoxFuture, Service, http};
use tonic::{Request, Response, Status};

pub type Answer = Result<Vec<u8>, Status>;

pub trait Plugin: Send + Sync + 'static {
    fn answer(&self, method: &str, request: &[u8]) -> Answer;
}

pub fn serve(plugin: impl Plugin) {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .thread_stack_size(64 << 20)
        .enable_all()
        .build()
        .unwrap();
    runtime.block_on(async {
        let incoming =
            tonic::transport::server::TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap().with_nodelay(Some(true));
        println!("{}", incoming.local_addr().unwrap().port());
        let service = Method { plugin: Arc::new(plugin), name: String::new() };
        tonic::transport::Server::builder().serve_with_incoming(service, incoming).await.unwrap();
    });
}

pub fn call<A: Message + Default + 'static>(
    address: &str,
    method: &'static str,
    request: impl Message + 'static,
) -> Result<A, Status> {
    tokio::runtime::Handle::current().block_on(async {
        let channel =
            tonic::transport::Endpoint::from_shared(format!("http://{address}")).unwrap().connect().await.unwrap();
        let mut client = tonic::client::Grpc::new(channel);
        client.ready().await.unwrap();
        Ok(client
            .unary(Request::new(request), method.try_into().unwrap(), tonic_prost::ProstCodec::default())
            .await?
            .into_inner())
    })
}

#[derive(Clone)]
struct Method {
    plugin: Arc<dyn Plugin>,
    name: String,
}

impl Service<http::Request<tonic::body::Body>> for Method {
    type Response = http::Response<tonic::body::Body>;
    type Error = std::convert::Infallible;
    type Future = BoxFuture<Self::Response, Self::Error>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<tonic::body::Body>) -> Self::Future {
        let method = Self { name: request.uri().path().rsplit('/').next().unwrap().into(), ..self.clone() };
        Box::pin(async {
            Ok(tonic::server::Grpc::new(Raw).max_decoding_message_size(usize::MAX).unary(method, request).await)
        })
    }
}

impl tonic::server::UnaryService<Vec<u8>> for Method {
    type Response = Vec<u8>;
    type Future = BoxFuture<Response<Vec<u8>>, Status>;

    fn call(&mut self, request: Request<Vec<u8>>) -> Self::Future {
        let Self { plugin, name } = self.clone();
        Box::pin(async {
            tokio::task::spawn_blocking(move || plugin.answer(&name, request.get_ref()))
                .await
                .unwrap()
                .map(Response::new)
        })
    }
}

struct Raw;

impl Codec for Raw {
    type Encode = Vec<u8>;
    type Decode = Vec<u8>;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for Raw {
    type Item = Vec<u8>;
    type Error = Status;

    fn encode(&mut self, item: Vec<u8>, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        buffer.put_slice(&item);
        Ok(())
    }
}

impl Decoder for Raw {
    type Item = Vec<u8>;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Vec<u8>>, Status> {
        Ok(Some(buffer.copy_to_bytes(buffer.remaining()).into()))
    }
}
