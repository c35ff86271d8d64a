//! Matching a statement as it stands, or else in the other spellings that its target's assembler takes.

use crate::expression::{Constants, Cursor, Expression};
use crate::habits::{Habits, State};
use crate::matcher::{Matched, Mismatch};
use crate::syntax::{Dialect, Syntax};

/// How often a statement is respelled, as when it has several prefixes.
const MOST_RESPELLINGS: u32 = 4;

/// What the lines above a statement have set.
pub(crate) struct Setting<'s> {
    pub state: State,
    pub dialect: Dialect,
    pub constants: &'s Constants,
}

impl Syntax {
    pub(crate) fn number(&self, text: &str, constants: &Constants) -> Option<i64> {
        let folded = text.to_ascii_lowercase();
        let mut cursor = Cursor::new(self, constants, text, &folded);
        match (cursor.expression()?, cursor.peek()) {
            (Expression::Number(number), None) => Some(number),
            _ => None,
        }
    }

    /// If neither the statement nor another spelling of it fits, the mismatch is that of the statement.
    pub(crate) fn match_any_spelling(
        &self,
        statement: &str,
        setting: &Setting<'_>,
        found: &mut Vec<Matched>,
    ) -> Result<(), Mismatch> {
        self.match_respelled(statement, setting, MOST_RESPELLINGS, found)
    }

    fn match_respelled(
        &self,
        statement: &str,
        setting: &Setting<'_>,
        respellings: u32,
        found: &mut Vec<Matched>,
    ) -> Result<(), Mismatch> {
        let Setting { state, dialect, constants } = *setting;
        let matches = |dialect| self.match_statement(statement, dialect, constants);
        let mut matched = matches(dialect);
        // AArch64's assembler takes Apple's syntax and the usual one at any time.
        if matched.is_err() && matches!(self.habits, Habits::AArch64 { .. }) {
            matched = matches(self.dialect(&State { variant: state.variant ^ 1, ..state })).or(matched);
        }
        let mismatch = match matched {
            Ok(matched) => {
                found.push(matched);
                return Ok(());
            }
            Err(mismatch) => mismatch,
        };
        let others = self.habits.respell(statement, &state, |text| self.number(text, constants));
        let fits = |other: &String| self.match_respelled(other, setting, respellings - 1, found).is_ok();
        if respellings > 0 && others.is_some_and(|others| others.iter().all(fits)) {
            Ok(())
        } else {
            Err(mismatch)
        }
    }
}
