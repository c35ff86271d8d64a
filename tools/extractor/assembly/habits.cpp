#include "habits.h"
#include "llvm/Support/Regex.h"

namespace assembly {

// Every extension of RISC-V that neither compresses instructions nor takes over another's mnemonics.
static std::string riscvExtensions(const Machine &M) {
  Regex Wanted("^([mafdqvhb]|(experimental-)?[zsx].*)$");
  Regex Unwanted("^(experimental-)?(zc.*|z.*inx.*|zilsd|xqc.*|xwchc|xcv.*|xmips.*|xandes.*|xrivos.*|xsmt.*|.*-.*)$");
  std::string Features;
  for (const SubtargetFeatureKV &Feature : M.ST->getAllProcessorFeatures())
    if (Wanted.match(Feature.Key) && !Unwanted.match(Feature.Key))
      Features += std::string(Features.empty() ? "+" : ",+") + Feature.Key;
  return Features;
}

static std::vector<Dialect> amdgpuDialects(const Machine &M) {
  // The image instructions of the first generations have no suffix.
  const std::string Gfx6 = "_(si|ci|gfx6|gfx7)|_V[0-9]+_V[0-9]+$", Gfx8 = "_(vi|gfx8|gfx9$)|_V[0-9]+_V[0-9]+$";
  const std::string Rows[][3] = {{"gfx600", "gfx6", Gfx6},
                                 {"gfx700", "gfx6", Gfx6},
                                 {"gfx803", "gfx8", Gfx8},
                                 {"gfx900", "gfx9", Gfx8},
                                 {"gfx906", "gfx9", Gfx8},
                                 {"gfx908", "gfx9", Gfx8},
                                 {"gfx90a", "gfx90a", "_(vi|gfx9)"},
                                 {"gfx942", "gfx942", "_(vi|gfx9)"},
                                 {"gfx950", "gfx942", "_(vi|gfx9)"},
                                 {"gfx1010", "gfx10", "_gfx10"},
                                 {"gfx1030", "gfx10", "_gfx10"},
                                 {"gfx1100", "gfx11", "_gfx11"},
                                 {"gfx1200", "gfx12", "_gfx12($|_)"},
                                 {"gfx1250", "gfx1250", "_gfx12"}};
  std::vector<Dialect> Dialects;
  for (auto &[Cpu, Family, Opcodes] : Rows)
    if (M.ST->isCPUStringValid(Cpu))
      Dialects.push_back({Cpu, Family, {"", "amdgcn-amd-amdhsa", Cpu, ""}, 0, Opcodes});
  return Dialects;
}

std::vector<Dialect> dialectsOf(const TargetSpec &Spec) {
  const Mode &Wide = Spec.Modes.front(), &Narrow = Spec.Modes.back();
  if (Spec.Name == "x86")
    return {
        {"64", "att", Wide}, {"32", "att", Narrow}, {"64-intel", "intel", Wide, 1}, {"32-intel", "intel", Narrow, 1}};
  if (Spec.Name == "aarch64")
    return {{"default", "", {"", Wide.Triple, "", "+all"}}, {"apple", "", {"", Wide.Triple, "", "+all"}, 1}};
  if (Spec.Name == "ppc")
    return {{"default", "", {"", Wide.Triple, "future", ""}}};
  if (Spec.Name == "lanai")
    // LLVM's printer does not survive BRR.
    return {{"default", "", Wide, 0, "^([^B]|BR[^R]|BT)"}};
  if (Spec.Name == "amdgpu")
    return amdgpuDialects(Machine(Wide));
  std::vector<Dialect> Dialects;
  if (Spec.Name == "riscv") {
    std::string Extensions = riscvExtensions(Machine(Wide));
    for (const Mode &Width : Spec.Modes)
      for (auto [Suffix, More] : {std::pair("", ""), {"-c", ",+c"}, {"-zcb", ",+c,+zcb"}})
        Dialects.push_back({Width.Name + Suffix, "", {"", Width.Triple, "", Extensions + More}});
  }
  return Dialects;
}

std::vector<std::string> specifiedSymbols(StringRef Target) {
  if (Target == "aarch64")
    return {":lo12:sym", ":got:sym", ":abs_g0:sym", ":abs_g1:sym", ":abs_g2:sym", ":abs_g3:sym", ":tprel_hi12:sym"};
  if (Target == "riscv")
    return {"%lo(sym)", "%hi(sym)", "%pcrel_hi(sym)", "%tprel_add(sym)", "%tlsdesc_call(sym)"};
  if (Target == "ppc")
    return {"sym@l", "sym@tls", "sym@pcrel"};
  if (Target == "lanai")
    return {"lo(sym)", "hi(sym)"};
  return {Target == "x86" ? "sym@PLT" : "sym@rel32@lo"};
}

std::vector<std::pair<std::string, std::string>> extraRegisterNames(StringRef Target) {
  std::vector<std::pair<std::string, std::string>> Names;
  for (unsigned Number = 0; Target == "aarch64" && Number < 32; ++Number)
    Names.push_back({"v" + utostr(Number), "Q" + utostr(Number)});
  return Names;
}

static std::vector<std::string> x86Guesses(StringRef Mnemonic) {
  static const std::map<StringRef, std::vector<StringRef>> Conditions = {
      {"e", {"z"}},  {"ne", {"nz"}}, {"b", {"c", "nae"}}, {"ae", {"nc", "nb"}}, {"be", {"na"}}, {"a", {"nbe"}},
      {"p", {"pe"}}, {"np", {"po"}}, {"l", {"nge"}},      {"ge", {"nl"}},       {"le", {"ng"}}, {"g", {"nle"}}};
  static const std::map<StringRef, std::vector<std::string>> Others = {
      {"cbtw", {"cbw"}},        {"cwtl", {"cwde"}},    {"cltq", {"cdqe"}},        {"cwtd", {"cwd"}},
      {"cltd", {"cdq"}},        {"cqto", {"cqo"}},     {"rep", {"repe", "repz"}}, {"repne", {"repnz"}},
      {"wait", {"fwait"}},      {"ud2", {"ud2a"}},     {"ret", {"retn"}},         {"loope", {"loopz"}},
      {"loopne", {"loopnz"}},   {"movq", {"movd"}},    {"vmovq", {"vmovd"}},      {"fcompi", {"fcomip"}},
      {"fucompi", {"fucomip"}}, {"fildll", {"fildq"}}, {"fistpll", {"fistpq"}},   {"fisttpll", {"fisttpq"}},
      {"fnstcw", {"fstcw"}},    {"fnstsw", {"fstsw"}}, {"fnsave", {"fsave"}},     {"fnstenv", {"fstenv"}},
      {"fninit", {"finit"}},    {"fnclex", {"fclex"}}, {"xlatb", {"xlat"}},       {"movabsq", {"movq"}},
      {"movabs", {"mov"}}};
  std::vector<std::string> Guesses = Others.count(Mnemonic) ? Others.at(Mnemonic) : std::vector<std::string>();
  if (StringRef("bwlqstxyz").contains(Mnemonic.back()))
    Guesses.push_back(Mnemonic.drop_back().str());
  if (Mnemonic.starts_with("cvt") || Mnemonic.starts_with("vcvt") || Mnemonic.starts_with("fld") ||
      Mnemonic.starts_with("vfpclass") || Mnemonic.contains("stcw") || Mnemonic.contains("stsw") ||
      Mnemonic.starts_with("set") || Mnemonic == "jmp")
    for (char Suffix : StringRef("bwlqxyz"))
      Guesses.push_back(Mnemonic.str() + Suffix);
  if (Mnemonic.starts_with("shl"))
    Guesses.push_back("sal" + Mnemonic.drop_front(3).str());
  if (Mnemonic.size() == 6 && (Mnemonic.starts_with("movs") || Mnemonic.starts_with("movz")))
    Guesses.push_back(Mnemonic.take_front(4).str() + "x");
  for (StringRef Stem : {"j", "set", "cmov"})
    if (Mnemonic.starts_with(Stem))
      for (size_t Sized = 0; Sized <= (Stem == "cmov"); ++Sized)
        if (auto Found = Conditions.find(Mnemonic.drop_front(Stem.size()).drop_back(Sized)); Found != Conditions.end())
          for (StringRef Other : Found->second)
            Guesses.push_back((Stem + Other + Mnemonic.take_back(Sized)).str());
  return Guesses;
}

std::vector<std::string> mnemonicGuesses(StringRef Target, StringRef Mnemonic) {
  if (Target == "x86")
    return Mnemonic.size() > 2 || Mnemonic.starts_with("j") ? x86Guesses(Mnemonic) : std::vector<std::string>();
  if (Target == "amdgpu")
    for (StringRef Encoding : {"_e32", "_e64", "_sdwa", "_dpp"})
      if (Mnemonic.consume_back(Encoding))
        return {Mnemonic.str()};
  if (Target == "aarch64" && Mnemonic.starts_with("b."))
    return {"b" + Mnemonic.drop_front(2).str()};
  if (Target == "aarch64" && Mnemonic.contains("ur"))
    return {Regex("ur").sub(Mnemonic.starts_with("prf") ? "" : "r", Mnemonic)};
  if (Target == "riscv" && Mnemonic == "mv")
    return {"move"};
  if (Target == "riscv" && Mnemonic.consume_back("re8.v"))
    return {Mnemonic.str() + "r.v"};
  return {};
}

std::vector<std::string> operandGuesses(StringRef Target) {
  if (Target == "riscv")
    return {"a0, sym", "a0, sym, a1", "fa0, sym, a1", "sym", "a0, a1, tp, %tprel_add(sym)", "a0, a1, 3", "a0, 3"};
  if (Target == "x86")
    return {"sym"};
  if (Target == "lanai")
    return {"%r3, [--%r4]", "%r3, [++%r4]", "%r3, [%r4--]", "%r3, [%r4++]", "%r3, [%r4]",
            "[--%r4], %r3", "[++%r4], %r3", "[%r4--], %r3", "[%r4++], %r3", "[%r4], %r3"};
  if (Target == "ppc")
    return {"sym", "1, sym", "3, 4, sym@tls", "3, 4, 5, 6", "3, 4, 8, 16", "3, 4, 5", "3, 4", "3", "3, 8(4)"};
  if (Target == "aarch64")
    return {"x1, x2, #0xff00", "w1, w2, #0xff00", "x1, #0x5555555555555555",
            "w1, #0x55555555", "x1, #3, #5",      "w1, #3, #5",
            "w1, w2",          "x1, x2",          "w1, w2, w3",
            "x1, x2, x3",      "w1, w2, #3",      "x1, x2, #3",
            "w1, w2, #3, #5",  "x1, x2, #3, #5",  "x1, w2",
            "x1, x2, w3",      "v1.4s, v2.4s",    "v1.8b, v2.8b",
            "v1.2d, v2.2d",    "v1.8h, v2.8h"};
  return {};
}

bool takesBitMask(StringRef Opcode) {
  static const Regex Names("^((ANDS?|ORR|EOR|DUPM)([WX]ri|_ZI)|MOVID|MOVIv2d_ns)$");
  return Names.match(Opcode);
}

bool isSafeToPrint(StringRef Target, StringRef Opcode, int64_t Number) {
  static const Regex TakesAluCode("^(LD|ST|SW).*_R[RI]$");
  if (takesBitMask(Opcode))
    return Opcode.ends_with("ZI") && (Number == 33 || Number == 49 || Number == 4099);
  if (Target == "lanai" && TakesAluCode.match(Opcode))
    return Number < 192 && (Number % 64 < 7 || (Number % 16 == 7 && Number % 64 > 7));
  // SDWA's selects index a table of jumps.
  if (Target == "amdgpu")
    return !Opcode.contains("_sdwa") || Number < 3;
  // X86 has 4 rounding modes, 16 conditions, and 32 for AVX's comparisons.
  if (Target == "x86")
    return Number < (Opcode.contains("rb") ? 4 : Opcode.starts_with("VCMP") ? 32 : 16);
  return Number < 265;
}

std::vector<unsigned> wideRanges(StringRef Target, StringRef Opcode) {
  if (Target == "aarch64" && (Opcode == "MRS" || Opcode == "MSR"))
    return {1 << 16};
  if (Target == "aarch64" && Opcode == "SYSxt")
    return {8, 16, 16, 8};
  if (Target == "riscv" && Opcode.starts_with("CSRR"))
    return {1 << 12};
  return {};
}

} // namespace assembly
