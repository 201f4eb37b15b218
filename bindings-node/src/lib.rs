//! The Node addon: JSON in, JSON out. An error's message is JSON too, which the wrapper turns into its own class.
#![allow(missing_docs, unsafe_code, reason = "both are in the code that #[napi] generates")]

use std::sync::Arc;

use napi::bindgen_prelude::{AsyncTask, Either, Uint8Array};
use napi::{Env, Result, Task};
use napi_derive::napi;
use replaceguard_host::{Input, api};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn throw(error: replaceguard_core::Error) -> napi::Error {
    napi::Error::from_reason(error.to_json())
}

#[napi(catch_unwind)]
pub fn ask(question: String, plan: Either<String, Uint8Array>, options: String) -> Result<String> {
    let input = match &plan {
        Either::A(text) => Input::text_or_path(text),
        Either::B(bytes) => Input::Bytes(bytes),
    };
    api::ask(&question, input, &options).map_err(throw)
}

#[napi(catch_unwind)]
pub fn diff_provider(package: String, old: String, new: String, options: String) -> Result<String> {
    api::ask_diff_provider(&package, old.as_bytes(), new.as_bytes(), &options).map_err(throw)
}

#[napi(catch_unwind)]
pub fn run(arguments: Vec<String>) -> u8 {
    replaceguard_cli::run(arguments)
}

#[napi]
pub struct Guard(Arc<replaceguard_pulumi::Guard>);

#[napi]
impl Guard {
    #[napi(constructor, catch_unwind)]
    pub fn new(options: String) -> Result<Self> {
        replaceguard_pulumi::Guard::start(&options).map(|guard| Self(Arc::new(guard))).map_err(throw)
    }

    #[napi(catch_unwind)]
    pub fn send(&self, message: String) -> Result<()> {
        self.0.send(&message).map_err(throw)
    }

    /// For messages on which the engine may call back into JavaScript.
    #[napi(catch_unwind)]
    pub fn send_async(&self, message: String) -> AsyncTask<Sending> {
        AsyncTask::new(Sending(self.0.clone(), message))
    }

    #[napi(catch_unwind)]
    pub fn stop(&self) {
        self.0.stop();
    }
}

pub struct Sending(Arc<replaceguard_pulumi::Guard>, String);

impl Task for Sending {
    type Output = ();
    type JsValue = ();

    fn compute(&mut self) -> Result<()> {
        self.0.send(&self.1).map_err(throw)
    }

    fn resolve(&mut self, _: Env, (): ()) -> Result<()> {
        Ok(())
    }
}
