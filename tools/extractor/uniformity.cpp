// AMDGPU's sources of divergence: the opcodes and intrinsics whose results do not follow their operands.
#include "extractor.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Support/Regex.h"

// The answer for an instruction that reads no register and accesses one address space.
static InstructionUniformity uniformityOf(Machine &M, unsigned Opcode, unsigned Space, Intrinsic::ID Callee = 0) {
  MachineInstr *MI = M.MF->CreateMachineInstr(M.TII->get(Opcode), DebugLoc(), /*NoImplicit=*/true);
  M.Block->push_back(MI);
  MachineInstrBuilder Builder(*M.MF, MI);
  if (Callee)
    Builder.addDef(Register()).addIntrinsicID(Callee);
  else
    Builder.addImm(0).addImm(0);
  Builder.addMemOperand(
      M.MF->getMachineMemOperand(MachinePointerInfo(Space), MachineMemOperand::MOLoad, LLT::scalar(32), Align(4)));
  InstructionUniformity Answer = InstructionUniformity::NeverUniform;
  asksAbout(M.TII->getName(Opcode), "counts as divergent", [&] { Answer = M.TII->getInstructionUniformity(*MI); });
  MI->eraseFromParent();
  return Answer;
}

// These depend on the types of their operands.
static bool isCast(StringRef Name) { return Name == "G_ADDRSPACE_CAST" || Name.ends_with("addrspacecast.nonnull"); }

// LLVM takes these to follow their operands, though each lane may get another result from equal ones.
static bool dependsOnLane(const MCInstrDesc &Desc, StringRef Name) {
  static const Regex Patterns[] = {
      // The address holds the lane's number, or is in the lane's own memory.
      Regex("ADDTID|^SCRATCH_LOAD|^SI_(BLOCK_)?SPILL_(WWM_)?(A|V|AV)[0-9]+_RESTORE|^G_VAARG$"),
      // Each lane takes its own bit of a mask in a scalar register.
      Regex("^V_(DUAL_.*)?CNDMASK|^V_(ADDC|SUBB|DIV_FMAS|SET_INACTIVE)|^V_.*_CO_CI_"),
      // The result is such a mask.
      Regex("^SI_(PS_LIVE|LIVE_MASK|INIT_WHOLE_WAVE)$|WHOLE_WAVE_FUNC_SETUP$|^S_INVERSE_BALLOT"),
      // Data comes from other lanes, from registers that no operand names, or from the lane's primitive.
      Regex("_dpp|_DPP_|_TR[0-9_]|^DS_(SWIZZLE|B?PERMUTE)|^V_(PERMLANE|MFMA|SMFMAC|WMMA|SWMMAC|MBCNT|WRITELANE)"),
      Regex("^V_(MOVREL|SWAPREL|INTERP)|^L?DS_(PARAM|DIRECT)_LOAD"),
  };
  // Lanes take their turns at what they read and write.
  bool IsExchange = Desc.mayLoad() && Desc.mayStore() && Regex("^(DS|IMAGE)_").match(Name);
  return Desc.getNumDefs() && (IsExchange || any_of(Patterns, [&](const Regex &Pattern) { return Pattern.match(Name); }));
}

// The same, among the intrinsics.
static bool dependsOnLane(StringRef Intrinsic) {
  static const Regex Pattern("^llvm\\.amdgcn\\.(set\\.inactive|permlane|interp\\.|flat\\.load|cooperative\\.atomic\\.load|"
                             "ds\\.(b?permute|append|consume|.*\\.rtn)|.*buffer\\.atomic\\.)");
  return Pattern.match(Intrinsic);
}

// LLVM looks at the address space only of flat accesses and of G_LOAD and its extending forms.
static bool mayLoadPrivate(StringRef Name) {
  static const Regex Pattern("^(G_AMDGPU_)?T?BUFFER_LOAD|^G_AMDGPU_LOAD_|^G_INDEXED_.*LOAD$");
  return Pattern.match(Name);
}

static void uniformityTopic(const TargetSpec &Spec, raw_ostream &Out) {
  if (Spec.Name != "amdgpu")
    return;
  Machine M(Spec.Modes[0]);
  std::vector<unsigned> Divergent, Uniform, ByMemory;
  for (unsigned Opcode = 0; Opcode < M.TII->getNumOpcodes(); ++Opcode) {
    StringRef Name = M.TII->getName(Opcode);
    if (isCast(Name) || Name.starts_with("G_INTRINSIC"))
      continue;
    InstructionUniformity Global = uniformityOf(M, Opcode, AMDGPUAS::GLOBAL_ADDRESS);
    if (Global == InstructionUniformity::NeverUniform || dependsOnLane(M.TII->get(Opcode), Name))
      Divergent.push_back(Opcode);
    else if (Global == InstructionUniformity::AlwaysUniform)
      Uniform.push_back(Opcode);
    else if (mayLoadPrivate(Name) || uniformityOf(M, Opcode, AMDGPUAS::PRIVATE_ADDRESS) == InstructionUniformity::NeverUniform)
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
      if (isCast(Intrinsic))
        continue;
      InstructionUniformity Answer = dependsOnLane(Intrinsic) ? InstructionUniformity::NeverUniform
                                                              : uniformityOf(M, TargetOpcode::G_INTRINSIC, AMDGPUAS::GLOBAL_ADDRESS, Id);
      if (Answer == Kind)
        Out << Intrinsic << '\n';
    }
  }
}

static Topic UniformityTopic("uniformity", uniformityTopic);
