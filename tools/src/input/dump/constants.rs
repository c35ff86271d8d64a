//! The constant pool and the jump tables. A dump gives neither the type of a constant nor the kind of a table.

use rllc_mir::llvm_ir::{Tokens, inside};

use super::DumpTarget;
use super::text::{instructions, pattern};

/// How many bytes the code loads from an entry of the pool, where an instruction names the entry itself.
pub(super) fn loaded_bytes(body: &str) -> std::collections::BTreeMap<&str, u64> {
    let mut sizes = std::collections::BTreeMap::new();
    for instruction in instructions(body) {
        if let Some(id) = pattern!(r"%const\.(\d+)").captures(instruction.code).and_then(|found| found.get(1))
            && let Some(found) =
                pattern!(r"load \((?:<(\d{1,4}) x )?s(\d{1,5})").captures(instruction.accesses)
        {
            let number =
                |group| found.get(group).and_then(|digits| digits.as_str().parse().ok()).unwrap_or(1);
            let size = sizes.entry(id.as_str()).or_default();
            *size = u64::max(*size, number(1) * number(2) / 8);
        }
    }
    sizes
}

/// The constant with a type before it. A constant of no known form stays as it is, for the reader to refuse.
pub(super) fn typed(value: &str, alignment: u64, loaded: Option<u64>) -> String {
    type_of(value, alignment, loaded).map_or_else(|| value.to_owned(), |ty| format!("{ty} {value}"))
}

fn type_of(value: &str, alignment: u64, loaded: Option<u64>) -> Option<String> {
    let (bytes, vector_bytes) = (loaded.unwrap_or(alignment), alignment.max(loaded.unwrap_or(0)));
    let element_types = |list| Tokens::new(inside(list)).items().map(|item| Tokens::new(item).take_type());
    let formats =
        [("0xH", "half"), ("0xR", "bfloat"), ("0xK", "x86_fp80"), ("0xL", "fp128"), ("0xM", "ppc_fp128")];
    if let Some((_, ty)) = formats.iter().find(|(prefix, _)| value.starts_with(prefix)) {
        return Some((*ty).to_owned());
    }
    if let Some(element) = value.strip_prefix("splat ") {
        let ty = element_types(element).next()??;
        return Some(format!("<{} x {ty}>", (vector_bytes.saturating_mul(8) / bits_of(ty)).max(2)));
    }
    Some(match value.as_bytes().first()? {
        b'<' => format!("<{} x {}>", element_types(value).count(), element_types(value).next()??),
        b'[' => format!("[{} x {}]", element_types(value).count(), element_types(value).next()??),
        b'{' => format!("{{ {} }}", element_types(value).collect::<Option<Vec<_>>>()?.join(", ")),
        b'c' if value.starts_with("c\"") => {
            format!("[{} x i8]", pattern!(r#"\\\\|\\..|[^"]"#).find_iter(&value[1..]).count())
        }
        b'-' | b'0'..=b'9' if value.contains(['.', 'x']) => {
            (if bytes == 4 && fits_float(value) { "float" } else { "double" }).to_owned()
        }
        b'-' | b'0'..=b'9' => {
            // A 32-bit target may align an `i64` to four bytes.
            let needed = if value.parse::<i32>().is_ok() { 1 } else { 8 };
            format!("i{}", bytes.clamp(needed, 64) * 8)
        }
        _ if matches!(value, "zeroinitializer" | "undef" | "poison") => format!("<{vector_bytes} x i8>"),
        _ if pattern!("^(@|null$|blockaddress|getelementptr)").is_match(value) => "ptr".to_owned(),
        _ => return None,
    })
}

fn fits_float(value: &str) -> bool {
    let from_bits = |digits| u64::from_str_radix(digits, 16).ok().map(f64::from_bits);
    let number = value.strip_prefix("0x").map_or_else(|| value.parse().ok(), from_bits);
    number.is_some_and(|number| number.is_nan() || f64::from(number as f32) == number)
}

fn bits_of(ty: &str) -> u64 {
    match ty {
        "half" | "bfloat" => 16,
        "float" => 32,
        _ => ty.strip_prefix('i').and_then(|bits| bits.parse().ok()).filter(|&bits| bits > 0).unwrap_or(64),
    }
}

pub(super) fn jump_table_kind(body: &str, target: &DumpTarget) -> &'static str {
    let has = |pattern: &regex::Regex| pattern.is_match(body);
    let has_short_entries = has(pattern!(r"\(s32\) from jump-table"));
    match target.facts.name() {
        "x86" if has(pattern!(r"x86-gotoff\) %jump-table")) => "custom32",
        "x86" if has(pattern!(r"x86-pic-base-offset\) %jump-table")) => "label-difference32",
        "x86" if has_short_entries && target.triple.is_64_bit() => "label-difference32",
        "riscv" if has_short_entries && has(pattern!(r"riscv-hi\) %jump-table")) => "custom32",
        "riscv" if has_short_entries => "label-difference32",
        "hexagon" if has(pattern!(r"hexagon-pcrel[^)]*\) %jump-table")) => "label-difference32",
        "ppc" if target.triple.is_64_bit() || has(pattern!(r"pic[^)]*\) %jump-table")) => {
            "label-difference32"
        }
        "aarch64" => "label-difference32",
        _ => "block-address",
    }
}
