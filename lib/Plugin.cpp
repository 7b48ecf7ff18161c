#include "ttnn-validate/Passes.h"

#include "mlir/Tools/Plugins/PassPlugin.h"

/// What `--load-pass-plugin` looks for.
extern "C" LLVM_ATTRIBUTE_WEAK mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "ttnn-validate", TTNN_VALIDATE_VERSION, ttnn_validate::registerGraphCapturePass};
}
