//! `rmir lsp`: a language server. `docs/editor.md` says what it offers.
//!
//! An open file is a list of pieces, one for each YAML document, and an edit replaces only the pieces that it
//! touches. A piece keeps its diagnostics and nothing else: each request reads the one function that it is about.

mod actions;
mod colors;
mod completion;
mod diagnostics;
mod hover;
mod mentions;
mod navigation;
mod open_file;
mod outline;
mod piece;
mod rename;
mod server;
mod tokens;
mod transport;

use std::io::BufReader;
use std::path::PathBuf;
use std::thread;

use server::Server;
use transport::{Incoming, Outbox};

use crate::Streams;
use crate::input::target_args::TargetArgs;
use crate::support::failure::{Failure, Outcome};

/// Serve an editor over the Language Server Protocol, on standard input and output
///
/// Each file's target comes from its IR, its first RUN line or its opcodes, unless a flag names one. The exit
/// status is 0 after the editor's `shutdown`, 1 without it, and 2 for trouble.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// When the user runs a test, run this program for `llc` in its RUN lines, instead of rllc
    #[arg(long, value_name = "PATH")]
    llc: Option<PathBuf>,
    /// Accepted, since some editors add it
    #[arg(long, hide = true)]
    stdio: bool,
    #[command(flatten)]
    target: TargetArgs,
}

pub(crate) fn run(args: Args, streams: &mut Streams) -> Outcome {
    // A facts file that cannot be used would spoil every answer.
    args.target.facts.open(streams)?;
    let mut input = BufReader::with_capacity(1 << 16, &mut *streams.stdin);
    let outbox = Outbox::new(&mut *streams.stdout);
    let mut server = Server::new(&args, &outbox);
    // A test runs on a thread of its own, so that the editor is served meanwhile.
    thread::scope(|scope| {
        while !outbox.is_closed() {
            let incoming = transport::read(&mut input);
            match incoming
                .map_err(|error| Failure::Message(format!("cannot read standard input: {error}")))?
            {
                Incoming::End => break,
                Incoming::Notification(notification) if notification.method == "exit" => break,
                Incoming::Notification(notification) => server.notified(&notification),
                Incoming::Request(request) => {
                    if let Some(job) = server.asked(request) {
                        scope.spawn(job);
                    }
                }
                Incoming::Response => {}
                Incoming::Malformed(id, refusal) => outbox.refuse(id, refusal),
            }
            server.publish(transport::has_waiting_message(input.buffer()));
        }
        Ok(u8::from(!server.is_shut_down()))
    })
}
