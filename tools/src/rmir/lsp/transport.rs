//! JSON-RPC messages on a stream of bytes.
//!
//! `lsp-server` reads no further after a malformed message, and trusts any length. So frames are cut here.

use std::io::{self, BufRead, Read, Write};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::sync::{Mutex, PoisonError};

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response, ResponseError};
use lsp_types::MessageType;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

const LENGTH_HEADER: &str = "content-length:";

/// The result of a request.
pub(super) type Answer = Result<Value, ResponseError>;

pub(super) fn refusal(code: ErrorCode, cause: &str) -> ResponseError {
    ResponseError { code: code as i32, message: cause.to_owned(), data: None }
}

/// A well-formed request that cannot be met. The editor shows the cause to the user.
pub(super) fn failed(cause: &str) -> ResponseError {
    refusal(ErrorCode::RequestFailed, cause)
}

/// One value of a message's parameters. Taking only those that we need tolerates any fault in the others.
pub(super) fn parameter<T: DeserializeOwned>(params: &Value, pointer: &str) -> Result<T, ResponseError> {
    T::deserialize(params.pointer(pointer).unwrap_or(&Value::Null)).map_err(|error| {
        refusal(ErrorCode::InvalidParams, &format!("the parameter `{pointer}` is wrong: {error}"))
    })
}

pub(super) enum Incoming {
    Request(Request),
    Notification(Notification),
    /// The editor's answer to one of our requests, on which nothing depends.
    Response,
    /// With its id, or null.
    Malformed(Value, ResponseError),
    End,
}

pub(super) fn read(input: &mut dyn BufRead) -> io::Result<Incoming> {
    let Some(length) = read_headers(input)? else { return Ok(Incoming::End) };
    let mut body = Vec::new();
    if input.take(length).read_to_end(&mut body)? < length as usize {
        return Ok(Incoming::End);
    }
    Ok(match serde_json::from_str(&String::from_utf8_lossy(&body)) {
        Ok(message) => classify(message),
        Err(error) => Incoming::Malformed(
            Value::Null,
            refusal(ErrorCode::ParseError, &format!("this is not JSON: {error}")),
        ),
    })
}

/// Skips to the next body, and gives its length. The rest of a broken message may stand before the header on its line.
fn read_headers(input: &mut dyn BufRead) -> io::Result<Option<u64>> {
    let (mut length, mut bytes) = (None, Vec::new());
    while input.read_until(b'\n', &mut bytes)? > 0 {
        let line = String::from_utf8_lossy(&bytes).to_ascii_lowercase();
        if let Some((_, value)) = line.rsplit_once(LENGTH_HEADER) {
            length = value.trim().parse::<i32>().ok().and_then(|length| u64::try_from(length).ok());
        } else if line.trim().is_empty() && length.is_some() {
            return Ok(length);
        }
        bytes.clear();
    }
    Ok(None)
}

fn classify(message: Value) -> Incoming {
    let invalid = |id, cause| Incoming::Malformed(id, refusal(ErrorCode::InvalidRequest, cause));
    let Value::Object(mut fields) = message else {
        return invalid(Value::Null, "a message must be an object");
    };
    let params = fields.remove("params").unwrap_or_default();
    match (fields.remove("method"), fields.remove("id")) {
        (Some(Value::String(method)), None) => Incoming::Notification(Notification { method, params }),
        (Some(Value::String(method)), Some(id)) => match parameter(&id, "") {
            Ok(id) => Incoming::Request(Request { id, method, params }),
            Err(_) => invalid(id, "an id must be a string or a 32-bit integer"),
        },
        (None, _) if fields.contains_key("result") || fields.contains_key("error") => Incoming::Response,
        (_, id) => invalid(id.unwrap_or_default(), "a message must name its method"),
    }
}

/// Whether the editor has sent more already, so that reading on will not wait for the user.
pub(super) fn has_waiting_message(buffer: &[u8]) -> bool {
    buffer
        .get(..LENGTH_HEADER.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(LENGTH_HEADER.as_bytes()))
}

/// Where any thread sends its messages.
pub(super) struct Outbox<'a> {
    out: Mutex<&'a mut (dyn Write + Send)>,
    is_closed: AtomicBool,
    requests_sent: AtomicI32,
}

impl<'a> Outbox<'a> {
    pub(super) fn new(out: &'a mut (dyn Write + Send)) -> Self {
        Self { out: Mutex::new(out), is_closed: AtomicBool::new(false), requests_sent: AtomicI32::new(0) }
    }

    /// Whether the editor has stopped listening.
    pub(super) fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::Relaxed)
    }

    pub(super) fn respond(&self, id: RequestId, answer: Answer) {
        self.send(&Response { id, response_result: answer }.into());
    }

    /// Answers a message whose id is missing, or is one that `lsp-server` has no type for.
    pub(super) fn refuse(&self, id: Value, refusal: ResponseError) {
        let text = json!({ "jsonrpc": "2.0", "id": id, "error": refusal }).to_string();
        self.write(&|out| {
            write!(out, "Content-Length: {}\r\n\r\n{text}", text.len()).and_then(|()| out.flush())
        });
    }

    pub(super) fn notify(&self, method: &str, params: Value) {
        self.send(&Notification { method: method.to_owned(), params }.into());
    }

    pub(super) fn ask(&self, method: &str, params: Value) {
        let id = self.requests_sent.fetch_add(1, Ordering::Relaxed).into();
        self.send(&Request { id, method: method.to_owned(), params }.into());
    }

    pub(super) fn tell_the_user(&self, kind: MessageType, text: &str) {
        self.notify("window/showMessage", json!({ "type": kind, "message": text }));
    }

    fn send(&self, message: &Message) {
        self.write(&|mut out| message.write(&mut out));
    }

    fn write(&self, write: &dyn Fn(&mut dyn Write) -> io::Result<()>) {
        if write(&mut **self.out.lock().unwrap_or_else(PoisonError::into_inner)).is_err() {
            self.is_closed.store(true, Ordering::Relaxed);
        }
    }
}
