// Where each memory opcode keeps its address, how wide it is, and what LLVM's own queries say of
// it. The folder memory/ has the prober and each target's rules for reading what it finds.
#include "extractor.h"
#include "fields.h"
#include "memory/prober.h"
#include "memory/shape.h"

// A subtarget on which the printers and the hooks take every opcode.
static Mode widestMode(const TargetSpec &Spec) {
  Mode Widest = Spec.Modes.front();
  if (Spec.Name == "aarch64")
    Widest.Features = "+all";
  if (Spec.Name == "riscv")
    Widest.Features = "+v";
  if (Spec.Name == "ppc")
    Widest.Cpu = "pwr10";
  return Spec.Name == "hexagon" ? Spec.Modes[1] : Widest;
}

static void memoryTopic(const TargetSpec &Spec, raw_ostream &Out) {
  struct Run {
    unsigned First, Count, Shape;
    std::string Name;
  };
  Machine M(widestMode(Spec));
  memory::Fields Fields = opcodeFields(Spec, M);
  SharedRows Shapes;
  std::vector<Run> Runs;
  for (const memory::Probe &Probe : memory::probeOpcodes(Spec.Name, *M.MF, Fields)) {
    unsigned Shape = 0;
    if (!asksAbout(Probe.name, memory::noAnswer, [&] { Shape = Shapes.number(memory::describe(Spec.Name, Probe)); }))
      continue;
    if (!Runs.empty() && Runs.back().Shape == Shape && Runs.back().First + Runs.back().Count == Probe.opcode)
      ++Runs.back().Count;
    else
      Runs.push_back({Probe.opcode, 1, Shape, Probe.name});
  }

  section(Out, "shapes", "number, then the words that targets/src/common/memory/shape.rs explains");
  Shapes.print(Out);
  section(Out, "runs", "first opcode, how many opcodes, their shape, the name of the first");
  for (const Run &R : Runs)
    Out << R.First << ' ' << R.Count << ' ' << R.Shape << ' ' << R.Name << '\n';
}

static Topic MemoryTopic("memory", memoryTopic);
