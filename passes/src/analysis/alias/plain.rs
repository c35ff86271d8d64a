//! A short cut for the two instructions that most addresses are made of, as LLVM prints them. A test holds it
//! equal to the parser.

use rllc_mir::llvm_ir::IrValueId;

use super::linear::wrap;
use super::values::{Gep, Kind, NoWrap, Value, Values};

/// Takes a word from the front of a text, and says whether it was there.
fn eat(text: &mut &str, word: &str) -> bool {
    text.strip_prefix(word).map(|rest| *text = rest).is_some()
}

impl Values<'_> {
    /// The kind of a load of a pointer, or of a constant byte offset from a pointer. Nothing for any other value.
    pub fn plain_local(&mut self, id: IrValueId) -> Option<Kind> {
        let text = &mut self.function?.value_text(id);
        if eat(text, "load ptr, ptr ") {
            return Some(Kind::Load { address: self.plain_operand(text)? });
        }
        let is_gep = eat(text, "getelementptr ");
        let (in_bounds, unsigned) = (eat(text, "inbounds "), eat(text, "nuw "));
        if !is_gep || !eat(text, "i8, ptr ") {
            return None;
        }
        let base = self.plain_operand(text)?;
        let bits = if eat(text, "i64 ") { 64 } else { eat(text, "i32 ").then_some(32)? };
        let (number, rest) =
            text.split_at(text.bytes().take_while(|it| matches!(it, b'-' | b'0'..=b'9')).count());
        if !rest.is_empty() && !rest.starts_with(", !") {
            return None;
        }
        let offset = Some(wrap(number.parse::<i64>().ok()?.into(), bits));
        let no_wrap = NoWrap { signed: in_bounds, unsigned };
        Some(Kind::Gep(Gep { base, offset, indices: Vec::new(), in_bounds, no_wrap }))
    }

    /// Takes an unquoted local, and the comma after it.
    fn plain_operand(&mut self, text: &mut &str) -> Option<Value> {
        let name =
            text.strip_prefix('%')?.bytes().take_while(|it| it.is_ascii_alphanumeric() || b"._".contains(it));
        let (token, rest) = text.split_at(1 + name.count());
        *text = rest.strip_prefix(", ")?;
        Some(self.local(self.function?.operand_value(token)?))
    }
}

#[cfg(test)]
mod tests {
    use rllc_mir::{MirFile, Source};

    use super::super::values::ValueTable;
    use super::*;

    #[rstest::rstest]
    #[case("load ptr, ptr %p, align 8, !tbaa !0", true)]
    #[case("load ptr, ptr %0, align 8", true)]
    #[case("getelementptr i8, ptr %p, i64 0", true)]
    #[case("getelementptr inbounds i8, ptr %0, i64 -16", true)]
    #[case("getelementptr inbounds nuw i8, ptr %p, i64 24, !dbg !0", true)]
    #[case("getelementptr nuw i8, ptr %p, i32 4294967295", true)]
    #[case("getelementptr nusw i8, ptr %p, i64 1", false)]
    #[case("getelementptr i8, ptr %p, i64 %n", false)]
    #[case("getelementptr i8, ptr %p, i64 1, i64 2", false)]
    #[case("getelementptr i8, ptr %p, i64 18446744073709551615", false)]
    #[case("getelementptr i8, ptr %p, i16 1", false)]
    #[case("getelementptr i8, ptr %p-q, i64 1", false)]
    #[case("getelementptr i32, ptr %p, i64 1", false)]
    #[case("getelementptr i8, ptr addrspace(1) %p, i64 1", false)]
    #[case("load ptr, ptr %missing, align 8", false)]
    #[case("load ptr, ptr @g, align 8", false)]
    fn agrees_with_the_parser(#[case] instruction: &str, #[case] is_plain: bool) {
        let text = format!(
            "define void @f(ptr %0, ptr %p, ptr %p-q, i64 %n) {{\n  %v = {instruction}\n  ret void\n}}\n"
        );
        let file = MirFile::of_ir(Source::new("test.ll", text).into()).unwrap();
        let (module, function) = (file.module(), file.module().functions().next());
        let mut values = Values { table: &mut ValueTable::default(), module, function };
        let id = function.unwrap().value("v").unwrap();
        let expected = if is_plain { Some(values.parse_local(id).unwrap()) } else { None };
        assert_eq!(format!("{:?}", values.plain_local(id)), format!("{expected:?}"));
    }
}
