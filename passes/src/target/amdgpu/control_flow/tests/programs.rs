//! Random structured functions in generic MIR.
//!
//! Two 16-bit values run through each: one starts as the lane's number, the other as a constant.

use proptest::prelude::*;

#[derive(Clone, Copy, Debug)]
pub enum Source {
    Lane,
    /// Divergent only once lanes have gone different ways.
    Shared,
    /// Computed before any loop.
    Invariant,
    Constant(bool),
}

#[derive(Clone, Copy, Debug)]
pub struct Test {
    source: Source,
    swapped: bool,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Step,
    If(Test, Vec<Statement>),
    IfElse(Test, Vec<Statement>, Vec<Statement>),
    /// Parts that each end in a branch back to one header. With `endless`, a last one always goes back.
    Loop {
        parts: Vec<(Vec<Statement>, Test)>,
        endless: bool,
    },
}

pub fn program() -> impl Strategy<Value = Vec<Statement>> {
    let test = |invariant_weight: u32| {
        let source = prop_oneof![
            24 => Just(Source::Lane),
            12 => Just(Source::Shared),
            invariant_weight => Just(Source::Invariant),
            1 => any::<bool>().prop_map(Source::Constant),
        ];
        (source, prop::bool::weighted(0.2)).prop_map(|(source, swapped)| Test { source, swapped })
    };
    let statement = Just(Statement::Step).prop_recursive(4, 24, 2, move |inner| {
        let list = || prop::collection::vec(inner.clone(), 0..3);
        let parts = prop::collection::vec((list(), test(1)), 1..3);
        prop_oneof![
            (test(6), list()).prop_map(|(test, body)| Statement::If(test, body)),
            (test(6), list(), list())
                .prop_map(|(test, first, second)| Statement::IfElse(test, first, second)),
            (parts, prop::bool::weighted(0.1))
                .prop_map(|(parts, endless)| Statement::Loop { parts, endless }),
        ]
    });
    prop::collection::vec(statement, 1..4)
}

/// An edge whose target does not exist yet, with the names of the two values on it.
#[derive(Clone)]
struct Edge {
    from: usize,
    slot: usize,
    values: [String; 2],
}

#[derive(Default)]
struct Draft {
    phis: String,
    body: String,
    condition: Option<String>,
    targets: Vec<usize>,
}

struct Writer {
    blocks: Vec<Draft>,
}

fn values_at(block: usize) -> [String; 2] {
    [format!("%lane{block}"), format!("%shared{block}")]
}

impl Writer {
    fn link(&mut self, edges: &[Edge], block: usize) {
        for edge in edges {
            self.blocks[edge.from].targets[edge.slot] = block;
        }
        let phi = |(index, name): (usize, &str)| {
            let inputs: Vec<_> =
                edges.iter().map(|edge| format!("{}, %bb.{}", edge.values[index], edge.from)).collect();
            match inputs.is_empty() {
                true => format!("    %{name}_in{block}:_(s16) = COPY %id\n"),
                false => format!("    %{name}_in{block}:_(s16) = G_PHI {}\n", inputs.join(", ")),
            }
        };
        self.blocks[block].phis = ["lane", "shared"].into_iter().enumerate().map(phi).collect();
    }

    /// A block that stirs both values, and goes on to one that does not exist yet.
    fn block(&mut self, edges: &[Edge]) -> Edge {
        let block = self.blocks.len();
        let stir = |name| {
            format!(
                "    %{name}_mul{block}:_(s16) = G_MUL %{name}_in{block}, %factor\n    \
                 %{name}{block}:_(s16) = G_ADD %{name}_mul{block}, %factor\n"
            )
        };
        self.blocks.push(Draft {
            body: stir("lane") + &stir("shared"),
            targets: vec![0],
            ..Draft::default()
        });
        self.link(edges, block);
        Edge { from: block, slot: 0, values: values_at(block) }
    }

    /// Ends a block in a branch, and returns its edges for true and for false, or the other way round.
    fn fork(&mut self, Edge { from: block, values, .. }: Edge, test: Test) -> [Edge; 2] {
        let draft = &mut self.blocks[block];
        draft.condition = Some(match test.source {
            Source::Constant(truth) => format!("%{truth}"),
            Source::Invariant => "%odd".to_owned(),
            Source::Lane | Source::Shared => {
                let value = &values[usize::from(matches!(test.source, Source::Shared))];
                draft.body += &format!("    %test{block}:_(s1) = G_ICMP intpred(ult), {value}, %bound\n");
                format!("%test{block}")
            }
        });
        draft.targets.push(0);
        [test.swapped, !test.swapped].map(|second| Edge {
            from: block,
            slot: second.into(),
            values: values.clone(),
        })
    }

    fn list(&mut self, statements: &[Statement], edges: Vec<Edge>) -> Vec<Edge> {
        statements.iter().fold(edges, |edges, statement| self.statement(statement, edges))
    }

    /// A statement leaves its last edges open, so that nested ones share their joins.
    fn statement(&mut self, statement: &Statement, mut edges: Vec<Edge>) -> Vec<Edge> {
        let start = self.block(&edges);
        match statement {
            Statement::Step => vec![start],
            Statement::If(test, body) => self.conditional(start, *test, body),
            Statement::IfElse(test, first, second) => {
                let edges = self.conditional(start.clone(), *test, first);
                let flow = self.block(&edges);
                let inputs: Vec<_> = edges
                    .iter()
                    .map(|edge| format!("%{}, %bb.{}", edge.from == start.from, edge.from))
                    .collect();
                let block = flow.from;
                self.blocks[block].phis +=
                    &format!("    %skipped{block}:_(s1) = G_PHI {}\n", inputs.join(", "));
                let after =
                    self.conditional(flow, Test { source: Source::Invariant, swapped: false }, second);
                self.blocks[block].condition = Some(format!("%skipped{block}"));
                after
            }
            Statement::Loop { parts, endless } => {
                let header = start.from;
                let mut open = vec![start];
                for (index, (body, test)) in parts.iter().enumerate() {
                    open = self.list(body, open);
                    let latch =
                        if index == 0 && body.is_empty() { open[0].clone() } else { self.block(&open) };
                    let [leave, back] = self.fork(latch, *test);
                    edges.push(back);
                    open = vec![leave];
                }
                if *endless {
                    edges.push(self.block(&std::mem::take(&mut open)));
                }
                self.link(&edges, header);
                open
            }
        }
    }

    fn conditional(&mut self, start: Edge, test: Test, body: &[Statement]) -> Vec<Edge> {
        let [enter, skip] = self.fork(start, test);
        let mut open =
            if body.is_empty() { vec![self.block(&[enter])] } else { self.list(body, vec![enter]) };
        open.push(skip);
        open
    }
}

pub const ENTRY: &str = "    %wide_id:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.workitem.id.x)
    %id:_(s16) = G_TRUNC %wide_id
    %odd:_(s1) = G_TRUNC %id
    %factor:_(s16) = G_CONSTANT i16 25173
    %bound:_(s16) = G_CONSTANT i16 32000
    %true:_(s1) = G_CONSTANT i1 true
    %false:_(s1) = G_CONSTANT i1 false
";

pub fn to_mir(program: &[Statement]) -> String {
    let mut writer =
        Writer { blocks: vec![Draft { body: ENTRY.to_owned(), targets: vec![0], ..Draft::default() }] };
    let open =
        writer.list(program, vec![Edge { from: 0, slot: 0, values: ["%id".into(), "%factor".into()] }]);
    let last = writer.block(&open).from;
    writer.blocks[last].targets.clear();
    let mut text = String::from("---\nname: f\nbody: |\n");
    for (number, Draft { phis, body, condition, targets }) in writer.blocks.iter().enumerate() {
        let end = match (condition, &targets[..]) {
            (Some(condition), [taken, other]) => {
                format!("G_BRCOND {condition}, %bb.{taken}\n    G_BR %bb.{other}")
            }
            (_, [next]) if *next == number + 1 => String::new(),
            (_, [next]) => format!("G_BR %bb.{next}"),
            _ => "S_ENDPGM 0".to_owned(),
        };
        text += &format!("  bb.{number}:\n{phis}{body}    {end}\n");
    }
    text + "...\n"
}
