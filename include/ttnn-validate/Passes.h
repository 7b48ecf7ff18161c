#ifndef TTNN_VALIDATE_PASSES_H
#define TTNN_VALIDATE_PASSES_H

#include <memory>

namespace mlir {
class Pass;
} // namespace mlir

namespace ttnn_validate {

/// `ttnn-validate-graph-capture`, on a `builtin.module`.
std::unique_ptr<mlir::Pass> createGraphCapturePass();

void registerGraphCapturePass();

} // namespace ttnn_validate

#endif // TTNN_VALIDATE_PASSES_H
