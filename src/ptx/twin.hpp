#pragma once

#include "ptx/linkage.hpp"
#include "ptx/probes.hpp"
#include "ptx/program.hpp"

namespace accelscope::ptx {

/// An array of 64-bit words in a twin's constant memory, to be filled before it runs: a timeline's
/// handle, and then the address of each of its `linked` variables.
constexpr const char* kLinksSymbol = "accelscope_links";

struct TwinOptions {
  ProbeOptions probes;
  /// For a twin that runs beside its original. This is added to its name, and it uses the
  /// original's variables. Empty is for a module that replaces the original.
  std::string suffix;
  std::uint32_t most_registers = 0;  ///< 0 for no limit but the kernel's own.
};

/// Writes a module of twins: copies of kernels that also record their sites.
class TwinWriter {
 public:
  /// Throws `unsupported` if no kernel of the program can have one.
  TwinWriter(const Program& program, const Routines& routines, TwinOptions options);

  /// Throws `unsupported` with the reason, and adds nothing, if it can have none.
  Probes add(const Function& kernel);
  [[nodiscard]] std::string text() const;

  /// The original's variables in global memory, by their place in kLinksSymbol from 1 on.
  [[nodiscard]] std::vector<std::string> linked() const { return variables(false); }
  /// Those in constant memory. Each must be copied from the original's before a launch.
  [[nodiscard]] std::vector<std::string> copied() const { return variables(true); }

 private:
  [[nodiscard]] std::vector<std::string> variables(bool are_constant) const;
  [[nodiscard]] std::string load_links() const;

  const Program& program_;
  const Routines& routines_;
  TwinOptions options_;
  Linkage linkage_;
  Edits edits_;
};

/// From the PTX that this build holds. Throws `unsupported` if it was built without nvcc.
[[nodiscard]] const Routines& built_in_routines();

}  // namespace accelscope::ptx
