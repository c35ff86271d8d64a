// AMDGPU's sources of divergence: the opcodes and intrinsics whose results do not follow their operands.
#include "extractor.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

// The answer for an instruction that reads no register and accesses one address space.
static InstructionUniformity probe(Machine &M, unsigned Opcode, unsigned Space, Intrinsic::ID Callee = 0) {
  MachineInstr *MI = M.MF->CreateMachineInstr(M.TII->get(Opcode), DebugLoc(), /*NoImplicit=*/true);
  M.Block->push_back(MI);
  MachineInstrBuilder Builder(*M.MF, MI);
  if (Callee)
    Builder.addDef(Register()).addIntrinsicID(Callee);
  else
    Builder.addImm(0).addImm(0);
  Builder.addMemOperand(
      M.MF->getMachineMemOperand(MachinePointerInfo(Space), MachineMemOperand::MOLoad, LLT::scalar(32), Align(4)));
  InstructionUniformity Answer = M.TII->getInstructionUniformity(*MI);
  MI->eraseFromParent();
  return Answer;
}

// These depend on the types of their operands.
static bool isCast(StringRef Name) { return Name == "G_ADDRSPACE_CAST" || Name.ends_with("addrspacecast.nonnull"); }

static void write(const TargetSpec &Spec, raw_ostream &Out) {
  if (Spec.Name != "amdgpu")
    return;
  Machine M(Spec.Modes[0]);
  std::vector<unsigned> Divergent, Uniform, ByMemory;
  for (unsigned Opcode = 0; Opcode < M.TII->getNumOpcodes(); ++Opcode) {
    StringRef Name = M.TII->getName(Opcode);
    if (isCast(Name) || Name.starts_with("G_INTRINSIC"))
      continue;
    InstructionUniformity Global = probe(M, Opcode, AMDGPUAS::GLOBAL_ADDRESS);
    if (Global == InstructionUniformity::NeverUniform)
      Divergent.push_back(Opcode);
    else if (Global == InstructionUniformity::AlwaysUniform)
      Uniform.push_back(Opcode);
    else if (probe(M, Opcode, AMDGPUAS::PRIVATE_ADDRESS) == InstructionUniformity::NeverUniform)
      ByMemory.push_back(Opcode);
  }
  for (auto [Name, Opcodes] : {std::pair{"divergent", &Divergent}, {"uniform", &Uniform}, {"private", &ByMemory}}) {
    section(Out, std::string(Name) + "-opcodes",
            Opcodes == &ByMemory ? "loads that diverge if they may read a lane's private memory" : "opcodes");
    std::string Runs = runs(*Opcodes);
    for (StringRef Run : split(StringRef(Runs).trim(), ' '))
      Out << Run << '\n';
  }

  for (auto [Name, Kind] : {std::pair{"divergent-intrinsics", InstructionUniformity::NeverUniform},
                            {"uniform-intrinsics", InstructionUniformity::AlwaysUniform}}) {
    section(Out, Name, "name");
    for (unsigned Id = 1; Id < Intrinsic::num_intrinsics; ++Id) {
      StringRef Intrinsic = Intrinsic::getBaseName(Id);
      if (Intrinsic.starts_with("llvm.amdgcn.") && !isCast(Intrinsic) &&
          probe(M, TargetOpcode::G_INTRINSIC, AMDGPUAS::GLOBAL_ADDRESS, Id) == Kind)
        Out << Intrinsic << '\n';
    }
  }
}

static Topic Registered("uniformity", write);
