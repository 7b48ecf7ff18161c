// The other side of this exchange is python/ttnn_validate/passes/plugin.py.

#ifndef TTNN_VALIDATE_LIB_VALIDATOR_H
#define TTNN_VALIDATE_LIB_VALIDATOR_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ttnn_validate {

struct Message {
  std::string text;
  /// The op's number in a pre-order walk, and its name to confirm it. Neither is given for the module as a whole.
  std::optional<uint64_t> op;
  std::string opName;
};

struct Finding : Message {
  /// `error`, `warning` or `remark`.
  std::string severity;
  std::vector<Message> notes;
};

struct Reply {
  bool failed = true;
  std::vector<Finding> findings;
  /// The module's new text, if the validator repaired it.
  std::optional<std::string> repaired;
};

/// `module` is in generic form, and each of `options` is `name=value`. The validator is a process of its own, since
/// the compiler links another tt-metal than the validator's.
llvm::Expected<Reply> askValidator(llvm::StringRef program, llvm::ArrayRef<std::string> options,
                                   llvm::StringRef module);

} // namespace ttnn_validate

#endif // TTNN_VALIDATE_LIB_VALIDATOR_H
