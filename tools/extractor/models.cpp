// The scheduling models and itineraries of one target.
#include "extractor.h"
#include "llvm/ADT/APInt.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/CodeGen/TargetSchedule.h"
#include "variants.h"

namespace {

const char *const ModelFormat = R"(
[models]
# high-latency OPCODES names the slow results of opcodes that a model has no data for.
# Each model lists, in this order:
#   model CPU...            the processors that use it
#   machine KEY=VALUE...    widths, buffers and default latencies; the queues are resources
#   register-file NAME REGISTERS MOVES-PER-CYCLE ONLY-ZERO-MOVES CLASS:COST:ELIMINATES-MOVES...
#   resource NAME UNITS SUPER BUFFER [MEMBER,...]   numbered from 1
#   timing CLASSES MICRO-OPS [begins] [ends] [retires-early] uRESOURCE:RELEASE[:ACQUIRE]...
#          wLATENCY[:WRITER]... rUSE:WRITERS:ADVANCE...   numbered from 1; 0 is "no data"
#   variant OPCODES TREE    the timing of opcodes whose class depends on their operands
#   renaming OPCODES TREE   1 zero idiom + 2 breaks dependences + 4 removable move + 8 * mask of uses
#   itinerary CLASSES MICRO-OPS sCYCLES:UNITS:NEXT... oCYCLE[:BYPASS]...
# A tree is an answer, or a test and then the trees for yes and for no. Tests name operands:
# same:A:B, reg:A:NUMBERS, imm:A:NUMBERS, is-reg:A, is-imm:A, is-global:A, and kind:A:NUMBERS
# for the kinds of register that the target's hook tells apart.
)";

// Lines that differ only in the numbers they apply to, merged in order of first appearance.
struct Merged {
  std::vector<std::pair<std::string, std::vector<unsigned>>> Lines;
  std::map<std::string, unsigned> Positions;

  // Returns the line's number, from 1.
  unsigned add(const std::string &Text, unsigned Number) {
    auto [Entry, IsNew] = Positions.emplace(Text, Lines.size());
    if (IsNew)
      Lines.push_back({Text, {}});
    Lines[Entry->second].second.push_back(Number);
    return Entry->second + 1;
  }

  void write(raw_ostream &Out, StringRef Keyword) const {
    for (const auto &[Text, Numbers] : Lines)
      Out << Keyword << ' ' << ranges(Numbers) << ' ' << Text << '\n';
  }
};

void writeMachine(raw_ostream &Out, const MCSchedModel &Model) {
  Out << "machine issue-width=" << Model.IssueWidth << " micro-op-buffer=" << Model.MicroOpBufferSize
      << " load-latency=" << Model.LoadLatency << " high-latency=" << Model.HighLatency
      << " mispredict-penalty=" << Model.MispredictPenalty << " post-ra=" << Model.PostRAScheduler
      << " intervals=" << Model.EnableIntervals;
  const MCExtraProcessorInfo *Extra = Model.ExtraProcessorInfo;
  if (Extra)
    Out << " reorder-buffer=" << Extra->ReorderBufferSize << " retire-width=" << Extra->MaxRetirePerCycle
        << " load-queue=" << Extra->LoadQueueID << " store-queue=" << Extra->StoreQueueID;
  Out << '\n';
  for (unsigned Index = 1; Extra && Index < Extra->NumRegisterFiles; ++Index) {
    const MCRegisterFileDesc &File = Extra->RegisterFiles[Index];
    Out << "register-file " << File.Name << ' ' << File.NumPhysRegs << ' ' << File.MaxMovesEliminatedPerCycle
        << ' ' << File.AllowZeroMoveEliminationOnly;
    for (const MCRegisterCostEntry &Cost :
         ArrayRef(Extra->RegisterCostTable + File.RegisterCostEntryIdx, File.NumRegisterCostEntries))
      Out << ' ' << Cost.RegisterClassID << ':' << Cost.Cost << ':' << Cost.AllowMoveElimination;
    Out << '\n';
  }
  for (unsigned Index = 1; Model.hasInstrSchedModel() && Index < Model.NumProcResourceKinds; ++Index) {
    const MCProcResourceDesc &Resource = *Model.getProcResource(Index);
    Out << "resource " << Resource.Name << ' ' << Resource.NumUnits << ' ' << Resource.SuperIdx << ' '
        << Resource.BufferSize;
    for (unsigned Unit = 0; Resource.SubUnitsIdxBegin && Unit < Resource.NumUnits; ++Unit)
      Out << (Unit ? ',' : ' ') << Resource.SubUnitsIdxBegin[Unit];
    Out << '\n';
  }
}

std::string timingText(const MCSubtargetInfo &STI, const MCSchedClassDesc &Class) {
  std::string Text;
  raw_string_ostream Out(Text);
  Out << Class.NumMicroOps << (Class.BeginGroup ? " begins" : "") << (Class.EndGroup ? " ends" : "")
      << (Class.RetireOOO ? " retires-early" : "");
  for (const MCWriteProcResEntry &Use : make_range(STI.getWriteProcResBegin(&Class), STI.getWriteProcResEnd(&Class))) {
    Out << " u" << Use.ProcResourceIdx << ':' << Use.ReleaseAtCycle;
    if (Use.AcquireAtCycle)
      Out << ':' << Use.AcquireAtCycle;
  }
  for (unsigned Def = 0; Def < Class.NumWriteLatencyEntries; ++Def) {
    const MCWriteLatencyEntry &Write = *STI.getWriteLatencyEntry(&Class, Def);
    Out << " w" << Write.Cycles;
    if (Write.WriteResourceID)
      Out << ':' << Write.WriteResourceID;
  }
  // Neighbours that differ only in their writer share an entry.
  ArrayRef<MCReadAdvanceEntry> Reads = STI.getReadAdvanceEntries(Class);
  for (size_t First = 0, End; First < Reads.size(); First = End) {
    std::vector<unsigned> Writers;
    for (End = First; End < Reads.size() && Reads[End].UseIdx == Reads[First].UseIdx &&
                      Reads[End].Cycles == Reads[First].Cycles;
         ++End)
      Writers.push_back(Reads[End].WriteResourceID);
    Out << " r" << Reads[First].UseIdx << ':' << ranges(Writers) << ':' << Reads[First].Cycles;
  }
  return Text;
}

unsigned renamingOf(const MachineInstr &MI) {
  const TargetSubtargetInfo &ST = MI.getMF()->getSubtarget();
  APInt Mask(8, 0);
  bool IsZero = ST.isZeroIdiom(&MI, Mask);
  bool Breaks = IsZero || ST.isDependencyBreaking(&MI, Mask);
  return IsZero + 2 * Breaks + 4 * ST.isOptimizableRegisterMove(&MI) + (Breaks ? 8 * Mask.getZExtValue() : 0);
}

void writeTimings(raw_ostream &Out, MachineBasicBlock &Block) {
  const TargetSubtargetInfo &ST = Block.getParent()->getSubtarget();
  const MCSchedModel &Model = ST.getSchedModel();
  Merged Timings, Variants, Renamings;
  std::vector<unsigned> TimingOfClass(Model.NumSchedClasses);
  for (unsigned Index = 0; Index < Model.NumSchedClasses; ++Index)
    if (const MCSchedClassDesc &Class = *Model.getSchedClassDesc(Index); Class.isValid() && !Class.isVariant())
      TimingOfClass[Index] = Timings.add(timingText(ST, Class), Index);

  TargetSchedModel Resolver;
  Resolver.init(&ST);
  Question Timing = [&](const MachineInstr &MI) {
    return TimingOfClass[Resolver.resolveSchedClass(&MI) - Model.SchedClassTable];
  };
  Question Renaming = renamingOf;
  const TargetInstrInfo &TII = *ST.getInstrInfo();
  for (unsigned Opcode = 0; Opcode < TII.getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Desc = TII.get(Opcode);
    if (Model.getSchedClassDesc(Desc.getSchedClass())->isVariant())
      asksAbout(TII.getName(Opcode), "has no timing in some model",
                [&] { Variants.add(probeOperands(Block, Opcode, Timing), Opcode); });
    if (!Desc.isPseudo() && !Desc.mayLoad() && !Desc.mayStore())
      asksAbout(TII.getName(Opcode), "is no idiom in some model", [&] {
        if (everAnswers(Block, Opcode, Renaming))
          Renamings.add(probeOperands(Block, Opcode, Renaming), Opcode);
      });
  }
  Timings.write(Out, "timing");
  Variants.write(Out, "variant");
  Renamings.write(Out, "renaming");
}

void writeItineraries(raw_ostream &Out, const InstrItineraryData &Data) {
  Merged Itineraries;
  for (unsigned Class = 0; !Data.isEndMarker(Class); ++Class) {
    std::string Text;
    raw_string_ostream Line(Text);
    const InstrItinerary &Itinerary = Data.Itineraries[Class];
    Line << Itinerary.NumMicroOps;
    for (const InstrStage &Stage : make_range(Data.beginStage(Class), Data.endStage(Class)))
      Line << " s" << Stage.getCycles() << ':' << Stage.getUnits() << ':' << Stage.getNextCycles();
    for (unsigned Index = Itinerary.FirstOperandCycle; Index < Itinerary.LastOperandCycle; ++Index) {
      Line << " o" << Data.OperandCycles[Index];
      if (Data.Forwardings[Index])
        Line << ':' << Data.Forwardings[Index];
    }
    Itineraries.add(Text, Class);
  }
  Itineraries.write(Out, "itinerary");
}

void writeSlowOpcodes(raw_ostream &Out, const TargetInstrInfo &TII) {
  std::vector<unsigned> Opcodes;
  for (unsigned Opcode = 0; Opcode < TII.getNumOpcodes(); ++Opcode)
    if (TII.isHighLatencyDef(Opcode))
      Opcodes.push_back(Opcode);
  if (!Opcodes.empty())
    Out << "high-latency " << ranges(Opcodes) << '\n';
}

void writeModel(raw_ostream &Out, const Triple &TheTriple, const MCSchedModel &Model, StringRef Cpu) {
  // Tuning alone selects the model where a 32-bit processor would be refused.
  Machine Host(TheTriple.str(), TheTriple.isX86() || TheTriple.isRISCV() || TheTriple.isPPC() ? "" : Cpu, "");
  writeMachine(Out, Model);
  if (Model.hasInstrSchedModel()) {
    Function *Tuned = Function::Create(Host.MF->getFunction().getFunctionType(), Function::ExternalLinkage,
                                       "tuned", *Host.IR);
    Tuned->addFnAttr("tune-cpu", Cpu);
    MachineFunction &MF = Host.MMI->getOrCreateMachineFunction(*Tuned);
    if (&MF.getSubtarget().getSchedModel() != &Model)
      fail("cannot select the scheduling model of " + Cpu);
    MF.push_back(MF.CreateMachineBasicBlock());
    writeTimings(Out, MF.front());
  }
  if (Model.InstrItineraries)
    writeItineraries(Out, Host.ST->getInstrItineraryForCPU(Cpu));
}

void modelsTopic(const TargetSpec &Spec, raw_ostream &Out) {
  Machine Plain(Spec.Modes.front());
  MapVector<const MCSchedModel *, std::vector<StringRef>> Users;
  for (const SubtargetSubTypeKV &Cpu : Plain.ST->getAllProcessorDescriptions())
    append_range(Users[Cpu.SchedModel], Plain.cpuNames(Cpu.Key));
  Out << ModelFormat;
  writeSlowOpcodes(Out, *Plain.TII);
  for (const auto &[Model, Cpus] : Users) {
    Out << "\nmodel " << join(Cpus, " ") << '\n';
    writeModel(Out, Plain.TM->getTargetTriple(), *Model, Cpus.back());
  }
}

} // namespace

static Topic ModelsTopic("models", modelsTopic);
