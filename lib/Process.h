#ifndef TTNN_VALIDATE_LIB_PROCESS_H
#define TTNN_VALIDATE_LIB_PROCESS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace ttnn_validate {

/// Runs `command`, whose first word is looked up on PATH, with `input` on its standard input, and returns its standard
/// output. Its standard error is ours. Any exit status but 0 is an error. LLVM's own helpers redirect only to files.
llvm::Expected<std::string> runWithPipes(llvm::ArrayRef<std::string> command, llvm::StringRef input);

} // namespace ttnn_validate

#endif // TTNN_VALIDATE_LIB_PROCESS_H
