//! The accesses of a function as JSON, an object a line.

use rllc_mir::{Extension, Footprint, Instr, MachineFunction, MemAccess, Step, WriteBack};
use serde::Serialize;

use super::{Access, accesses};
use crate::input::as_written::access_words;

#[derive(Serialize)]
struct Row<'a> {
    function: &'a str,
    block: usize,
    index: usize,
    line: usize,
    opcode: &'a str,
    #[serde(flatten)]
    answer: Answer,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Answer {
    Declined { reason: &'static str, detail: String },
    Given(Box<Given>),
}

#[derive(Serialize)]
struct Given {
    bases: Vec<usize>,
    offset: i64,
    scalable: bool,
    width: Option<u64>,
    width_scalable: bool,
    width_from: Option<&'static str>,
    #[serde(flatten)]
    index: Option<Index>,
    #[serde(skip_serializing_if = "Option::is_none")]
    symbol: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    segment: Option<String>,
    loads: bool,
    stores: bool,
    footprint: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    second_offset: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stride_register: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    write_back: Option<Update>,
    address_space: Option<u32>,
    touches_more: bool,
    llvm_answers: bool,
    address: String,
}

#[derive(Serialize)]
struct Index {
    index_register: usize,
    scale: i64,
    extension: Option<&'static str>,
}

#[derive(Serialize)]
struct Update {
    when: &'static str,
    bytes: Option<i64>,
    register: Option<usize>,
    result: Option<usize>,
}

pub(crate) fn json(function: &MachineFunction) -> String {
    let source = function.module().source();
    let mut text = String::new();
    for (position, block) in function.blocks().enumerate() {
        for Access { instr, index, answer } in accesses(block) {
            let answer = match answer {
                Ok(access) => Answer::Given(Box::new(given(instr, &access))),
                Err(reason) => Answer::Declined { reason: reason.into(), detail: reason.to_string() },
            };
            let line = source.line_column(instr.span().start).0;
            let row = Row {
                function: function.name(),
                block: position,
                index,
                line,
                opcode: instr.written_name(),
                answer,
            };

            text += &serde_json::to_string(&row).expect("a row has only string keys");
            text.push('\n');
        }
    }
    text
}

fn given(instr: Instr<'_>, access: &MemAccess) -> Given {
    let words = access_words(instr, access);
    let view = instr.base_offset_width().ok();
    let (width, width_from) = match (access.width, view.as_ref().and_then(|view| view.width)) {
        (Some(width), _) => {
            (Some(width), Some(if access.width_is_stated { "memory-operand" } else { "opcode" }))
        }
        (None, width) => (width, width.map(|_| "llvm")),
    };
    Given {
        bases: view.as_ref().map_or(&access.bases, |view| &view.bases).to_vec(),
        offset: access.offset,
        scalable: access.scalable,
        width: width.map(|width| width.bytes),
        width_scalable: width.is_some_and(|width| width.scalable),
        width_from,
        index: access.index.map(|index| Index {
            index_register: index.operand,
            scale: index.scale,
            extension: match index.extension {
                Extension::Signed32 => Some("signed32"),
                Extension::Unsigned32 => Some("unsigned32"),
                _ => None,
            },
        }),
        symbol: access.symbol.map(|position| words.operand(position)),
        segment: access.segment.map(|position| words.operand(position)),
        loads: access.loads,
        stores: access.stores,
        footprint: access.footprint.into(),
        second_offset: if let Footprint::Halves { second_offset } = access.footprint {
            Some(second_offset)
        } else {
            None
        },
        stride_register: if let Footprint::Strided { stride } = access.footprint {
            Some(stride)
        } else {
            None
        },
        write_back: access.write_back.map(update),
        address_space: access.address_space,
        touches_more: access.touches_more,
        llvm_answers: view.is_some(),
        address: words.address(),
    }
}

fn update(write_back: WriteBack) -> Update {
    let (bytes, register) = match write_back.step {
        Step::Bytes(bytes) => (Some(bytes), None),
        Step::Register(position) => (None, Some(position)),
        _ => (None, None),
    };
    Update {
        when: if write_back.before { "before" } else { "after" },
        bytes,
        register,
        result: write_back.result,
    }
}
