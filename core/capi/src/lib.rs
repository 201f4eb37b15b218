//! libreplaceguard: the three questions and the live guard, for C and anything that can call it.
//!
//! The conventions are in `cbindgen.toml`, which puts them at the top of the header.
#![allow(unsafe_code, reason = "this crate is the C boundary")]
#![expect(clippy::missing_safety_doc, reason = "the header states the rules for pointers once")]

use std::ffi::{CString, c_char};

use replaceguard_core::{Error, ErrorCode, Result};
use replaceguard_host::{Input, api};
use replaceguard_pulumi::Guard;

/// The outcome of a call. A blocked plan is an answer, so `replaceguard_check` returns `OK` for it.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReplaceguardStatus {
    /// The call succeeded.
    Ok = 0,
    /// The input is not a plan, or not the document that was asked for.
    BadInput = 1,
    /// The plan failed or was cut off.
    IncompletePlan = 2,
    /// The input is past a limit on size or nesting.
    TooLarge = 3,
    /// `replaceguard.toml` or an environment variable is wrong.
    BadSettings = 4,
    /// An argument is null or wrong, or the call came too late.
    Misuse = 5,
    /// The engine is too old or did not answer.
    Engine = 6,
    /// The plan's dependencies form a cycle.
    Cycle = 7,
    /// The live guard stopped the run.
    Blocked = 8,
    /// A bug in replaceguard.
    Internal = 9,
}

/// The live guard of one Pulumi deployment.
pub struct ReplaceguardGuard(Guard);

fn status(code: ErrorCode) -> ReplaceguardStatus {
    match code {
        ErrorCode::BadInput => ReplaceguardStatus::BadInput,
        ErrorCode::IncompletePlan => ReplaceguardStatus::IncompletePlan,
        ErrorCode::TooLarge => ReplaceguardStatus::TooLarge,
        ErrorCode::BadSettings => ReplaceguardStatus::BadSettings,
        ErrorCode::Misuse => ReplaceguardStatus::Misuse,
        ErrorCode::Engine => ReplaceguardStatus::Engine,
        ErrorCode::Cycle => ReplaceguardStatus::Cycle,
        ErrorCode::Blocked => ReplaceguardStatus::Blocked,
        ErrorCode::Internal => ReplaceguardStatus::Internal,
    }
}

fn null_argument() -> Error {
    Error::new(ErrorCode::Misuse, "a required pointer is null.")
}

unsafe fn bytes<'a>(data: *const c_char, length: usize) -> Result<&'a [u8]> {
    match (data.is_null(), length) {
        (_, 0) => Ok(&[]),
        (true, _) => Err(null_argument()),
        _ if isize::try_from(length).is_err() => {
            Err(Error::new(ErrorCode::TooLarge, "a length is larger than any buffer."))
        }
        // SAFETY: the caller promises `length` readable bytes for the length of the call.
        _ => Ok(unsafe { std::slice::from_raw_parts(data.cast(), length) }),
    }
}

unsafe fn text<'a>(data: *const c_char, length: usize) -> Result<&'a str> {
    // SAFETY: the caller's promise is passed on.
    std::str::from_utf8(unsafe { bytes(data, length) }?)
        .map_err(|_| Error::new(ErrorCode::Misuse, "an argument is not UTF-8."))
}

/// JSON escapes NUL, so the conversion cannot fail.
fn owned(json: String) -> *mut c_char {
    CString::new(json).unwrap_or_default().into_raw()
}

/// Runs a call, and hands an error to the caller if `error` is not null.
unsafe fn finish(error: *mut *mut c_char, call: impl FnOnce() -> Result<()>) -> ReplaceguardStatus {
    let Err(failure) = api::without_panic(call) else { return ReplaceguardStatus::Ok };
    if !error.is_null() {
        // SAFETY: the caller promises that a pointer that is not null can be written.
        unsafe { error.write(owned(failure.to_json())) };
    }
    status(failure.code)
}

/// Runs a call, and on success writes its result to `out`.
unsafe fn answer<T>(out: *mut T, error: *mut *mut c_char, call: impl FnOnce() -> Result<T>) -> ReplaceguardStatus {
    // SAFETY: as in `finish`, and `out` is checked first.
    unsafe { finish(error, || if out.is_null() { Err(null_argument()) } else { call().map(|value| out.write(value)) }) }
}

/// The library's version. The string is static: do not free it.
#[unsafe(no_mangle)]
pub extern "C" fn replaceguard_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Judges a plan of any known format, and writes the JSON report to `report`. Read its `verdict`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn replaceguard_check(
    plan: *const c_char,
    plan_len: usize,
    options: *const c_char,
    options_len: usize,
    report: *mut *mut c_char,
    error: *mut *mut c_char,
) -> ReplaceguardStatus {
    // SAFETY: the caller's promises are passed on.
    unsafe {
        answer(report, error, || {
            api::ask("check", Input::Bytes(bytes(plan, plan_len)?), text(options, options_len)?).map(owned)
        })
    }
}

/// Writes the safe order of a plan's steps to `order`, as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn replaceguard_safe_order(
    plan: *const c_char,
    plan_len: usize,
    options: *const c_char,
    options_len: usize,
    order: *mut *mut c_char,
    error: *mut *mut c_char,
) -> ReplaceguardStatus {
    // SAFETY: the caller's promises are passed on.
    unsafe {
        answer(order, error, || {
            api::ask("safe_order", Input::Bytes(bytes(plan, plan_len)?), text(options, options_len)?).map(owned)
        })
    }
}

/// Compares two configs of a provider, each an object in JSON or YAML, and writes the result to `diff`, as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn replaceguard_diff_provider(
    package: *const c_char,
    package_len: usize,
    old_config: *const c_char,
    old_len: usize,
    new_config: *const c_char,
    new_len: usize,
    options: *const c_char,
    options_len: usize,
    diff: *mut *mut c_char,
    error: *mut *mut c_char,
) -> ReplaceguardStatus {
    // SAFETY: the caller's promises are passed on.
    unsafe {
        answer(diff, error, || {
            api::ask_diff_provider(
                text(package, package_len)?,
                bytes(old_config, old_len)?,
                bytes(new_config, new_len)?,
                text(options, options_len)?,
            )
            .map(owned)
        })
    }
}

/// Starts the live guard. Call it before the program registers a resource or makes an invoke.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn replaceguard_guard_new(
    options: *const c_char,
    options_len: usize,
    guard: *mut *mut ReplaceguardGuard,
    error: *mut *mut c_char,
) -> ReplaceguardStatus {
    // SAFETY: the caller's promises are passed on.
    unsafe {
        answer(guard, error, || {
            Guard::start(text(options, options_len)?).map(|guard| Box::into_raw(Box::new(ReplaceguardGuard(guard))))
        })
    }
}

/// Gives the guard one JSON message. On any status but `OK`, the program must fail.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn replaceguard_guard_send(
    guard: *const ReplaceguardGuard,
    message: *const c_char,
    message_len: usize,
    error: *mut *mut c_char,
) -> ReplaceguardStatus {
    // SAFETY: a guard that is not null came from `replaceguard_guard_new` and has not been freed.
    unsafe { finish(error, || guard.as_ref().ok_or_else(null_argument)?.0.send(text(message, message_len)?)) }
}

/// Stops and frees a guard. Null is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn replaceguard_guard_free(guard: *mut ReplaceguardGuard) {
    let free = || {
        // SAFETY: it came from `Box::into_raw`, and the caller gives it up.
        drop((!guard.is_null()).then(|| unsafe { Box::from_raw(guard) }));
        Ok(())
    };
    let _ = api::without_panic(free);
}

/// Frees a string that this library returned. Null is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn replaceguard_string_free(string: *mut c_char) {
    // SAFETY: it came from `CString::into_raw`, and the caller gives it up.
    drop((!string.is_null()).then(|| unsafe { CString::from_raw(string) }));
}
