//! The leftmost, longest match of a pattern's parts.
//!
//! A pattern is not compiled as one regular expression: a part may repeat what an earlier part
//! matched, POSIX wants the longest match rather than the first, and a test has thousands of patterns
//! but only a few distinct expressions. Each expression is a lazy DFA that lists where it can end.

use memchr::memmem;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, MatchKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::posix;

/// The work that one search may take when its pattern refers back, which can be exponential.
const BACK_REFERENCE_BUDGET: usize = 50_000_000;
/// A DFA's state is remembered at every so many bytes, to cut short a scan that was made before.
const CHECKPOINT_SPACING: usize = 32;
/// The memory that one expression may take, beyond which it is too complex.
const DFA_CACHE_BYTES: usize = 64 << 20;
const LARGEST_NFA_BYTES: usize = 4 << 20;
const TOO_COMPLEX: &str = "the pattern is too complex to match";

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Part {
    Text(Vec<u8>),
    /// An index into [`Regexes`].
    Regex(usize),
    /// The text that an earlier part matched.
    SameAs(usize),
}

/// The compiled expressions of one check file.
pub(super) struct Regexes {
    ignore_case: bool,
    indices: FxHashMap<String, usize>,
    automata: Vec<(DFA, Cache)>,
}

impl Regexes {
    pub(super) fn new(ignore_case: bool) -> Self {
        Self { ignore_case, indices: FxHashMap::default(), automata: Vec::new() }
    }

    pub(super) fn text(&mut self, text: &[u8]) -> Result<Part, String> {
        if self.ignore_case { self.regex(&posix::escape(text)) } else { Ok(Part::Text(text.to_vec())) }
    }

    pub(super) fn regex(&mut self, regex: &str) -> Result<Part, String> {
        if let Some(&index) = self.indices.get(regex) {
            return Ok(Part::Regex(index));
        }
        let syntax = syntax::Config::new().unicode(false).utf8(false).multi_line(true);
        // Clearing the cache would renumber the states that a search remembers.
        let config = DFA::config().match_kind(MatchKind::All).minimum_cache_clear_count(Some(0));
        let dfa = DFA::builder()
            .configure(config.cache_capacity(DFA_CACHE_BYTES))
            .syntax(syntax.case_insensitive(self.ignore_case))
            .thompson(thompson::Config::new().utf8(false).nfa_size_limit(Some(LARGEST_NFA_BYTES)))
            .build(regex)
            .map_err(|error| {
                let cause =
                    std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
                let cause = cause.last().map(ToString::to_string).unwrap_or_default();
                cause.rsplit("error: ").next().unwrap_or_default().to_owned()
            })?;
        let cache = dfa.create_cache();
        self.indices.insert(regex.to_owned(), self.automata.len());
        self.automata.push((dfa, cache));
        Ok(Part::Regex(self.automata.len() - 1))
    }

    /// Where each part of the match starts, and last where the match ends.
    pub(super) fn find(&mut self, parts: &[Part], text: &[u8]) -> Result<Option<Vec<usize>>, &'static str> {
        let finder =
            if let Some(Part::Text(first)) = parts.first() { Some(memmem::Finder::new(first)) } else { None };
        let mut search = Search {
            automata: &mut self.automata,
            parts,
            text,
            refers_back: parts.iter().any(|part| matches!(part, Part::SameAs(_))),
            work: 0,
            tried: FxHashSet::default(),
            checkpoints: FxHashSet::default(),
            pending: Vec::new(),
            bounds: vec![0; parts.len() + 1],
        };
        let mut start = 0;
        while let Some(rest) = text.get(start..) {
            let Some(skipped) = finder.as_ref().map_or(Some(0), |finder| finder.find(rest)) else { break };
            if let Some(bounds) = search.longest_from(start + skipped)? {
                return Ok(Some(bounds));
            }
            start += skipped + 1;
        }
        Ok(None)
    }
}

struct Search<'a> {
    automata: &'a mut [(DFA, Cache)],
    parts: &'a [Part],
    text: &'a [u8],
    /// With a back-reference, a match depends on what earlier parts captured, so failures cannot be memoised.
    refers_back: bool,
    work: usize,
    tried: FxHashSet<(usize, usize)>,
    checkpoints: FxHashSet<(usize, usize, LazyStateID)>,
    /// Parts to try, each with its position. The longest choice for an earlier part is on top.
    pending: Vec<(usize, usize)>,
    bounds: Vec<usize>,
}

impl Search<'_> {
    fn longest_from(&mut self, start: usize) -> Result<Option<Vec<usize>>, &'static str> {
        let mut best: Option<Vec<usize>> = None;
        self.pending.push((0, start));
        while let Some((index, at)) = self.pending.pop() {
            self.work += 1;
            if self.refers_back && self.work > BACK_REFERENCE_BUDGET {
                return Err(TOO_COMPLEX);
            }
            self.bounds[index] = at;
            let expected = match self.parts.get(index) {
                Some(Part::Text(text)) => text,
                Some(&Part::SameAs(part)) => &self.text[self.bounds[part]..self.bounds[part + 1]],
                Some(&Part::Regex(regex)) => {
                    if index == 0 || self.refers_back || self.tried.insert((index, at)) {
                        self.push_ends(index, regex, at).ok_or(TOO_COMPLEX)?;
                    }
                    continue;
                }
                None => {
                    if best.as_ref().is_none_or(|best| at > best[index]) {
                        best = Some(self.bounds.clone());
                    }
                    continue;
                }
            };
            if self.text[at..].starts_with(expected) {
                self.pending.push((index + 1, at + expected.len()));
            }
        }
        Ok(best)
    }

    /// Queues the next part at each place where a regular expression that starts at `start` can end.
    fn push_ends(&mut self, index: usize, regex: usize, start: usize) -> Option<()> {
        let (dfa, cache) = &mut self.automata[regex];
        let input = Input::new(self.text).range(start..).anchored(Anchored::Yes);
        let mut state = dfa.start_state_forward(cache, &input).ok()?;
        for at in start..=self.text.len() {
            self.work += 1;
            // The DFA reports a match one byte late, having looked ahead for `$`.
            state = match self.text.get(at) {
                Some(&byte) => dfa.next_state(cache, state, byte).ok()?,
                None => dfa.next_eoi_state(cache, state).ok()?,
            };
            let is_checkpoint = !self.refers_back && at % CHECKPOINT_SPACING == 0;
            if state.is_dead() || (is_checkpoint && !self.checkpoints.insert((index, at, state))) {
                break;
            }
            if state.is_match() {
                self.pending.push((index + 1, at));
            }
        }
        Some(())
    }
}
