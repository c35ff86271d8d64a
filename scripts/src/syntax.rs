//! Checks that the syntax layer understands every line of some files, and gives them back byte for byte.

use anyhow::{bail, ensure};
use rllc_mir::syntax::{File, Role, Statement};
use rllc_mir::text::grammar::lexemes::skip_blanks;

use crate::corpus::Corpus;

pub fn run(corpus: &Corpus) -> anyhow::Result<()> {
    corpus.check(|_, text| {
        let file = File::parse(text);
        if let Some(error) = file.errors().first() {
            bail!("line {}: {error}", text[..error.span.start as usize].matches('\n').count() + 1);
        }
        for function in file.functions() {
            ensure!(function.entries().all(|entry| !entry.key.is_empty()), "a header line belongs to no key");
            for statement in &function.body.statements {
                check_statement(statement)?;
            }
        }
        ensure!(file.to_string() == text, "the text rebuilt from the tree differs");
        Ok(())
    })
}

/// A tree could give the text back by hiding it between its parts, or in parts that it does not know.
fn check_statement(statement: &Statement<'_>) -> anyhow::Result<()> {
    let between = statement.parts.iter().map(|part| part.gap).chain([statement.gap, statement.tail]);
    for mut gap in between {
        while !gap.is_empty() {
            let rest = skip_blanks(gap.trim_start_matches(['\n', ',', '=', ':', '(', ')']));
            ensure!(rest.len() < gap.len(), "`{gap}` is in no part of `{}`", statement.text);
            gap = rest;
        }
    }
    for part in &statement.parts {
        let is_read = part.role != Role::Def || part.register().is_some();
        ensure!(part.is_known && is_read, "`{}` is unknown to the grammar", part.text);
    }
    Ok(())
}
