//! A kernel in the manner of a GEMM or of attention: a loop that stages data through LDS, multiplies
//! matrices and does arithmetic beside that, with or without scheduling directives.

use std::fmt::Write;

use fastrand::Rng;

use super::{directive_operands, is_among};
use crate::generating::pick;

/// The CPUs that have a matrix intrinsic, its name, the types of a factor and of the accumulator, and its
/// last arguments.
const PRODUCTS: &[(&str, &str, &str, &str, &str)] = &[
    ("gfx908-gfx950", "mfma.f32.16x16x16f16", "<4 x half>", "<4 x float>", MFMA_MODIFIERS),
    ("gfx908-gfx950", "mfma.f32.32x32x8f16", "<4 x half>", "<16 x float>", MFMA_MODIFIERS),
    ("gfx908-gfx950", "mfma.f32.4x4x1f32", "float", "<4 x float>", MFMA_MODIFIERS),
    ("gfx90a-gfx950", "mfma.f64.16x16x4f64", "double", "<4 x double>", MFMA_MODIFIERS),
    ("gfx950", "mfma.f32.16x16x32.f16", "<8 x half>", "<4 x float>", MFMA_MODIFIERS),
    ("gfx1100", "wmma.f32.16x16x16.f16", "<16 x half>", "<8 x float>", ""),
    ("gfx1200", "wmma.f32.16x16x16.f16", "<8 x half>", "<8 x float>", ""),
];
const MFMA_MODIFIERS: &str = ", i32 0, i32 0, i32 0";

struct Kernel<'a> {
    rng: &'a mut Rng,
    text: String,
    values: usize,
    floats: Vec<String>,
}

impl Kernel<'_> {
    fn line(&mut self, instruction: &str) {
        let _ = writeln!(self.text, "  {instruction}");
    }

    fn value(&mut self, instruction: &str) -> String {
        self.values += 1;
        let name = format!("%v{}", self.values);
        self.line(&format!("{name} = {instruction}"));
        name
    }

    fn float(&mut self) -> String {
        let recent = self.floats.len().saturating_sub(pick(self.rng, &[3, 10, 100]));
        self.floats[self.rng.usize(recent..self.floats.len())].clone()
    }

    /// A typed pointer to one of the elements from the lane's own on.
    fn address(&mut self, space: u8, base: &str, element: &str) -> String {
        let (pointer, offset) = (format!("ptr addrspace({space})"), self.rng.u8(..32));
        format!(
            "{pointer} {}",
            self.value(&format!("getelementptr inbounds {element}, {pointer} {base}, i32 {offset}"))
        )
    }

    fn load(&mut self, space: u8, base: &str, element: &str) -> String {
        let address = self.address(space, base, element);
        self.value(&format!("load {element}, {address}"))
    }

    fn store(&mut self, space: u8, base: &str, element: &str, value: &str) {
        let address = self.address(space, base, element);
        self.line(&format!("store {element} {value}, {address}"));
    }

    fn arithmetic(&mut self) {
        let (a, b, c) = (self.float(), self.float(), self.float());
        let constant = self.rng.u8(3..);
        let instruction = match self.rng.u8(..10) {
            0 => format!("call float @llvm.amdgcn.exp2.f32(float {a})"),
            1 | 2 => format!("call float @llvm.fma.f32(float {a}, float {b}, float {c})"),
            3 => format!("call float @llvm.fma.f32(float {a}, float {constant}.5, float {constant}.25)"),
            4 => {
                let is_less = self.value(&format!("fcmp olt float {a}, {b}"));
                format!("select i1 {is_less}, float {c}, float {constant}.0")
            }
            5 => format!("load float, {}", self.address(1, "%row", "float")),
            _ => format!("{} float {a}, {b}", pick(self.rng, &["fadd", "fmul", "fsub"])),
        };
        let result = self.value(&instruction);
        self.floats.push(result);
    }

    /// Stores what the last iteration loaded, shuffled or not, and loads the next tile.
    fn stage(&mut self, tiles: usize) {
        for tile in 0..tiles {
            for order in [[0, 4, 1, 5], [2, 6, 3, 7]].iter().take(self.rng.usize(1..3)) {
                let lanes = order.map(|lane| format!("i32 {lane}")).join(", ");
                let operands = format!("<4 x half> %tile{tile}, <4 x half> %tile{}", (tile + 1) % tiles);
                let data = match self.rng.bool() {
                    true => self.value(&format!("shufflevector {operands}, <4 x i32> <{lanes}>")),
                    false => format!("%tile{tile}"),
                };
                self.store(3, "%staged", "<4 x half>", &data);
            }
        }
        for tile in 0..tiles {
            let address = self.address(1, "%row", "<4 x half>");
            self.line(&format!("%next{tile} = load <4 x half>, {address}"));
        }
    }

    fn directive(&mut self, is_group: bool) {
        let [mask, size, id] = directive_operands(self.rng);
        self.line(&match is_group {
            true => format!("call void @llvm.amdgcn.sched.group.barrier(i32 {mask}, i32 {size}, i32 {id})"),
            false => format!("call void @llvm.amdgcn.sched.barrier(i32 {mask})"),
        });
    }
}

pub fn module(rng: &mut Rng, cpu: &str) -> String {
    let products: Vec<_> = PRODUCTS.iter().filter(|it| is_among(cpu, it.0)).collect();
    let product = (!products.is_empty()).then(|| pick(rng, &products));
    let (factor, sum) = product.map_or(("<4 x float>", "<4 x float>"), |it| (it.2, it.3));
    let (sums, tiles, carried, directives) =
        (rng.usize(1..5), rng.usize(1..5), rng.usize(1..40), rng.u8(..6));
    let mut kernel = Kernel { rng, text: String::new(), values: 0, floats: vec!["%scale".to_owned()] };
    kernel.text += "define amdgpu_kernel void @kernel(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out, \
        ptr addrspace(3) noalias %read, ptr addrspace(3) noalias %written, float %scale, i32 %count) #0 {\nentry:\n";
    kernel.line("%lane = call i32 @llvm.amdgcn.workitem.id.x()");
    for (name, space, base) in
        [("own", 1, "in"), ("result", 1, "out"), ("shared", 3, "read"), ("staged", 3, "written")]
    {
        kernel.line(&format!(
            "%{name} = getelementptr inbounds [64 x i32], ptr addrspace({space}) %{base}, i32 %lane"
        ));
    }
    kernel.text += "  br label %loop\nloop:\n  %step = phi i32 [0, %entry], [%next, %loop]\n";
    let mut phi = |name: String, kind: &str, next: String| {
        kernel.line(&format!("{name} = phi {kind} [zeroinitializer, %entry], [{next}, %loop]"));
    };
    (0..sums).for_each(|at| phi(format!("%sum{at}"), sum, format!("%total{at}")));
    (0..tiles).for_each(|at| phi(format!("%tile{at}"), "<4 x half>", format!("%next{at}")));
    (0..carried).for_each(|at| phi(format!("%old{at}"), "float", format!("%new{at}")));
    kernel.floats.extend((0..carried).map(|at| format!("%old{at}")));
    kernel.line("%row = getelementptr inbounds [4096 x i32], ptr addrspace(1) %own, i32 %step");
    if directives < 2 {
        let strategy = kernel.rng.u8(..4);
        kernel.line(&format!("call void @llvm.amdgcn.iglp.opt(i32 {strategy})"));
    }
    let mut totals: Vec<String> = (0..sums).map(|at| format!("%sum{at}")).collect();
    for round in 0..kernel.rng.usize(2..12) {
        let (a, b) = (kernel.load(3, "%shared", factor), kernel.load(3, "%shared", factor));
        let operands = format!("{factor} {a}, {factor} {b}, {sum} {}", totals[round % sums]);
        totals[round % sums] = kernel.value(&match product {
            Some((_, name, .., modifiers)) => {
                format!("call {sum} @llvm.amdgcn.{name}({operands}{modifiers})")
            }
            None => format!("call {sum} @llvm.fma.v4f32({operands})"),
        });
        for _ in 0..kernel.rng.u8(..10) {
            kernel.arithmetic();
        }
        if directives == 2 && kernel.rng.bool() {
            kernel.directive(false);
        }
    }
    kernel.stage(tiles);
    for (at, total) in totals.iter().enumerate() {
        kernel.line(&format!("%total{at} = bitcast {sum} {total} to {sum}"));
    }
    for at in 0..carried {
        let term = kernel.float();
        kernel.line(&format!("%new{at} = fadd float %old{at}, {term}"));
    }
    if directives == 3 {
        for _ in 0..kernel.rng.u8(2..24) {
            kernel.directive(true);
        }
    }
    kernel.text += "  %next = add i32 %step, 1\n  %again = icmp ult i32 %next, %count\n";
    kernel.text += "  br i1 %again, label %loop, label %exit\nexit:\n";
    (0..sums).for_each(|at| kernel.store(1, "%result", sum, &format!("%total{at}")));
    (0..carried).for_each(|at| kernel.store(1, "%result", "float", &format!("%new{at}")));
    kernel.text + "  ret void\n}\nattributes #0 = { \"amdgpu-flat-work-group-size\"=\"1,256\" }\n"
}
