//! The layout of a facts file: a header, a directory and named parts. `docs/facts.md` describes it.

use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

/// The high byte and the line ends show at once if a transfer has treated the file as text.
const MAGIC: [u8; 8] = *b"\x89RLLC\r\n\x1a";
const FORMAT_VERSION: u32 = 1;
const NAME_BYTES: usize = 44;
const PART_ALIGNMENT: usize = 8;

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Header {
    magic: [u8; 8],
    format_version: U32,
    part_count: U32,
    file_bytes: U64,
    directory_checksum: U32,
    zero: U32,
}

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Entry {
    name: [u8; NAME_BYTES],
    checksum: U32,
    start: U64,
    length: U64,
}

/// One part of a file, which has not been checked yet.
pub(super) struct Part<'f> {
    pub name: &'f str,
    bytes: &'f [u8],
    checksum: u32,
}

impl<'f> Part<'f> {
    pub fn bytes(&self) -> Result<&'f [u8], String> {
        if crc32fast::hash(self.bytes) != self.checksum {
            return Err(format!("it is damaged: the checksum of its part `{}` is wrong", self.name));
        }
        Ok(self.bytes)
    }

    pub fn text(&self) -> Result<&'f str, String> {
        str::from_utf8(self.bytes()?)
            .map_err(|_| format!("it is damaged: its part `{}` is not text", self.name))
    }
}

/// Checks the header and the directory.
pub(super) fn read(file: &[u8]) -> Result<Vec<Part<'_>>, String> {
    if file.is_empty() || !file.starts_with(&MAGIC[..MAGIC.len().min(file.len())]) {
        return Err("it is not a facts file; `rmir facts` writes one".to_owned());
    }
    let (header, rest) = Header::ref_from_prefix(file).map_err(|_| "it is cut short within its header")?;
    let version = header.format_version.get();
    if version > FORMAT_VERSION {
        return Err(format!(
            "it has format version {version}, and this rllc reads only up to {FORMAT_VERSION}; \
             upgrade rllc, or make the file again with `rmir facts`"
        ));
    }
    let (length, stated) = (file.len() as u64, header.file_bytes.get());
    if length != stated {
        let fault = if length < stated { "cut short" } else { "damaged" };
        return Err(format!("it is {fault}: it has {length} bytes, and its header says {stated}"));
    }
    let damaged = || "it is damaged: its directory is wrong".to_owned();
    let (directory, _) = <[Entry]>::ref_from_prefix_with_elems(rest, header.part_count.get() as usize)
        .map_err(|_| damaged())?;
    if version == 0
        || header.zero != 0
        || crc32fast::hash(directory.as_bytes()) != header.directory_checksum.get()
    {
        return Err(damaged());
    }
    directory.iter().map(|entry| part(file, entry).ok_or_else(damaged)).collect()
}

fn part<'f>(file: &'f [u8], entry: &'f Entry) -> Option<Part<'f>> {
    let name = str::from_utf8(&entry.name).ok()?.trim_end_matches('\0');
    let (start, length) =
        (usize::try_from(entry.start.get()).ok()?, usize::try_from(entry.length.get()).ok()?);
    let bytes = file.get(start..)?.get(..length)?;
    name.bytes().all(|byte| byte.is_ascii_graphic()).then_some(Part {
        name,
        bytes,
        checksum: entry.checksum.get(),
    })
}

pub(super) fn write(parts: &[(String, &[u8])]) -> Result<Vec<u8>, String> {
    let mut file = vec![0; size_of::<Header>() + parts.len() * size_of::<Entry>()];
    let mut directory = Vec::new();
    for (name, bytes) in parts {
        if name.len() > NAME_BYTES || !name.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(format!("a part cannot have the name `{name}`"));
        }
        file.resize(file.len().next_multiple_of(PART_ALIGNMENT), 0);
        directory.push(Entry {
            name: std::array::from_fn(|at| name.as_bytes().get(at).copied().unwrap_or(0)),
            checksum: crc32fast::hash(bytes).into(),
            start: (file.len() as u64).into(),
            length: (bytes.len() as u64).into(),
        });
        file.extend_from_slice(bytes);
    }
    let header = Header {
        magic: MAGIC,
        format_version: FORMAT_VERSION.into(),
        part_count: (parts.len() as u32).into(),
        file_bytes: (file.len() as u64).into(),
        directory_checksum: crc32fast::hash(directory.as_bytes()).into(),
        zero: 0.into(),
    };
    let front = [header.as_bytes(), directory.as_bytes()].concat();
    file[..front.len()].copy_from_slice(&front);
    Ok(file)
}
