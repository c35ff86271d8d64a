// The data layout of every triple of a target. Each part of a triple is an axis of one table, on which
// names that never differ in their layouts share a class.
#include "extractor.h"
#include "llvm/TargetParser/Triple.h"
#include <array>

namespace {
struct Axis {
  const char *Section;
  std::vector<std::string> Names;
  // The position of the first name of each class.
  std::vector<size_t> Leaders;
};
} // namespace

using Axes = std::array<Axis, 4>;
using Position = std::array<size_t, 4>;

static Axes axesOf(const TargetSpec &Spec) {
  Axes All = {{{"architectures", {}, {}}, {"systems", {}, {}}, {"environments", {}, {}}, {"formats", {"unknown"}, {}}}};
  for (int Arch = 0; Arch <= Triple::LastArchType; ++Arch)
    if (Triple::getArchTypePrefix(Triple::ArchType(Arch)) == Spec.IntrinsicPrefix)
      All[0].Names.push_back(Triple::getArchTypeName(Triple::ArchType(Arch)).str());
  for (int System = 0; System <= Triple::LastOSType; ++System)
    All[1].Names.push_back(Triple::getOSTypeName(Triple::OSType(System)).str());
  for (int Environment = 0; Environment <= Triple::LastEnvironmentType; ++Environment)
    All[2].Names.push_back(Triple::getEnvironmentTypeName(Triple::EnvironmentType(Environment)).str());
  for (int Format = Triple::COFF; Format <= Triple::XCOFF; ++Format)
    All[3].Names.push_back(Triple::getObjectFormatTypeName(Triple::ObjectFormatType(Format)).str());
  return All;
}

// Before LLVM 22 each layout costs a whole back end, so a name is tried beside these and no other rare one.
static bool isUsual(StringRef Name) {
  static const StringRef Usual[] = {"unknown", "linux", "darwin", "windows", "aix", "gnu", "msvc", "elf", "coff", "macho"};
  return versions::DataLayoutIsCheap || is_contained(Usual, Name);
}

static std::string layoutAt(const Axes &All, Position At) {
  std::string Name = All[0].Names[At[0]] + "-unknown-" + All[1].Names[At[1]];
  for (size_t Part : {2, 3})
    if (At[Part] != 0)
      Name += "-" + All[Part].Names[At[Part]];
  std::string Layout;
  survives([&] { Layout = versions::dataLayout(Triple(Triple::normalize(Name))); });
  // A triple that the back end refuses gets the layout of its bare architecture, and failing that of the first.
  if (Layout.empty() && At != Position{})
    return layoutAt(All, At == Position{At[0]} ? Position{} : Position{At[0]});
  return Layout;
}

static void layoutsTopic(const TargetSpec &Spec, raw_ostream &Out) {
  Axes All = axesOf(Spec);
  SharedRows Layouts;
  // For each name of each axis, the layouts of the triples that have it beside usual names.
  std::array<std::map<size_t, std::vector<unsigned>>, 4> Slices;
  Position At;
  for (At[0] = 0; At[0] < All[0].Names.size(); ++At[0])
    for (At[1] = 0; At[1] < All[1].Names.size(); ++At[1])
      for (At[2] = 0; At[2] < All[2].Names.size(); ++At[2])
        for (At[3] = 0; At[3] < All[3].Names.size(); ++At[3]) {
          int RareNames = 0;
          for (size_t Part : {1, 2, 3})
            RareNames += !isUsual(All[Part].Names[At[Part]]);
          if (RareNames > 1)
            continue;
          unsigned Layout = Layouts.number(layoutAt(All, At));
          for (size_t Part = 0; Part < All.size(); ++Part)
            if (Part == 0 || RareNames == 0 || !isUsual(All[Part].Names[At[Part]]))
              Slices[Part][At[Part]].push_back(Layout);
        }

  for (size_t Part = 0; Part < All.size(); ++Part) {
    Axis &Current = All[Part];
    std::map<std::vector<unsigned>, size_t> Classes;
    std::vector<std::string> Members;
    for (const auto &[Name, Slice] : Slices[Part]) {
      auto [Class, IsNew] = Classes.try_emplace(Slice, Members.size());
      if (IsNew) {
        Current.Leaders.push_back(Name);
        Members.emplace_back();
      }
      Members[Class->second] += " " + Current.Names[Name];
    }
    section(Out, Current.Section, "class, names");
    for (size_t Class = 0; Class < Members.size(); ++Class)
      Out << Class << Members[Class] << '\n';
  }

  std::string Choices;
  for (size_t Arch : All[0].Leaders)
    for (size_t System : All[1].Leaders) {
      for (size_t Environment : All[2].Leaders)
        for (size_t Format : All[3].Leaders)
          Choices += utostr(Layouts.number(layoutAt(All, {Arch, System, Environment, Format}))) + " ";
      Choices.back() = '\n';
    }
  section(Out, "layouts", "number, data layout");
  Layouts.print(Out);
  section(Out, "choices", "for each class of architecture and of system: the layouts by environment, then by format");
  Out << Choices;
}

static Topic LayoutsTopic("layouts", layoutsTopic);
