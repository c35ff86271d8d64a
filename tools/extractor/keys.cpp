// The keys of a function's YAML header that this LLVM accepts, and what it prints for each by default.
#include "extractor.h"
#include "llvm/CodeGen/MIRYamlMapping.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/YAMLParser.h"

namespace {

// Poses as a reader, so that a mapping also offers the keys that it prints only at times, and takes none.
struct KeyLister : yaml::Output {
  std::vector<std::string> Keys;

  KeyLister() : yaml::Output(nulls()) {}
  bool outputting() const override { return false; }
  bool canElideEmptySequence() override { return false; }
  bool preflightKey(versions::YamlKey Key, bool, bool, bool &UseDefault, void *&) override {
    Keys.emplace_back(Key);
    UseDefault = false;
    return false;
  }
};

using KeyMapping = function_ref<void(yaml::IO &)>;

// A scalar's text as it is written. Any list counts as `[]`, and any mapping as `{}`.
std::map<std::string, std::string> printedDefaults(KeyMapping Map) {
  std::string Text;
  raw_string_ostream Stream(Text);
  yaml::Output Printer(Stream);
  Printer.setWriteDefaultValues(true);
  Printer.beginDocuments();
  Printer.beginMapping();
  Map(Printer);
  Printer.endMapping();
  Printer.endDocuments();

  std::map<std::string, std::string> Values;
  SourceMgr Sources;
  yaml::Stream Parsed(Text, Sources);
  for (yaml::KeyValueNode &Entry : *cast<yaml::MappingNode>(Parsed.begin()->getRoot())) {
    std::string Key = cast<yaml::ScalarNode>(Entry.getKey())->getRawValue().str();
    if (auto *Scalar = dyn_cast<yaml::ScalarNode>(Entry.getValue()))
      Values[Key] = Scalar->getRawValue().str();
    else if (isa<yaml::SequenceNode, yaml::MappingNode>(Entry.getValue()))
      Values[Key] = isa<yaml::SequenceNode>(Entry.getValue()) ? "[]" : "{}";
  }
  return Values;
}

void writeKeys(raw_ostream &Out, StringRef Parent, KeyMapping Map) {
  std::map<std::string, std::string> Defaults = printedDefaults(Map);
  KeyLister Lister;
  Map(Lister);
  for (const std::string &Key : Lister.Keys)
    Out << Parent << ' ' << Key << ' ' << (Defaults.count(Key) ? Defaults[Key] : "-") << '\n';
}

template <class Fields> void writeKeysOf(raw_ostream &Out, StringRef Parent) {
  Fields Empty{};
  writeKeys(Out, Parent, [&](yaml::IO &IO) { yaml::MappingTraits<Fields>::mapping(IO, Empty); });
}

} // namespace

static void keysTopic(const TargetSpec &Spec, raw_ostream &Out) {
  section(Out, "keys", "the key that holds it (- at the top), key, its default as printed (- if it is then left out)");
  writeKeysOf<yaml::MachineFunction>(Out, "-");
  writeKeysOf<yaml::MachineFrameInfo>(Out, "frameInfo");
  writeKeysOf<yaml::VirtualRegisterDefinition>(Out, "registers");
  writeKeysOf<yaml::MachineFunctionLiveIn>(Out, "liveins");
  writeKeysOf<yaml::FixedMachineStackObject>(Out, "fixedStack");
  writeKeysOf<yaml::MachineStackObject>(Out, "stack");
  writeKeysOf<yaml::CallSiteInfo>(Out, "callSites");
  writeKeysOf<yaml::MachineConstantPoolValue>(Out, "constants");
  Machine M(Spec.Modes[0]);
  auto &Generator = static_cast<versions::CodeGenerator &>(*M.TM);
  if (std::unique_ptr<yaml::MachineFunctionInfo> Info{Generator.createDefaultFuncInfoYAML()})
    writeKeys(Out, "machineFunctionInfo", [&](yaml::IO &IO) { Info->mappingImpl(IO); });
}

static Topic KeysTopic("keys", keysTopic);
