#include "ttnn-validate/Passes.h"

#include "Validator.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"

#include <limits>

using namespace mlir;

namespace ttnn_validate {
namespace {

/// In full and with locations, whatever the command line's printing flags say.
std::string printForValidator(ModuleOp module) {
  constexpr int64_t never = std::numeric_limits<int64_t>::max();
  OpPrintingFlags flags;
  flags.printGenericOpForm().enableDebugInfo(true, /*prettyForm=*/false).skipRegions(false);
  flags.elideLargeElementsAttrs(never).elideLargeResourceString(never);
  std::string text;
  llvm::raw_string_ostream stream(text);
  module->print(stream, flags);
  return text;
}

/// Finds the ops that the validator speaks of.
class OpIndex {
public:
  explicit OpIndex(ModuleOp module) {
    module->walk<WalkOrder::PreOrder>([&](Operation *op) { ops.push_back(op); });
  }

  Location locate(const Message &message) const {
    bool found = message.op && *message.op < ops.size() && ops[*message.op]->getName().getStringRef() == message.opName;
    return ops[found ? *message.op : 0]->getLoc();
  }

private:
  std::vector<Operation *> ops;
};

/// At the op's location and not through `emitOpError`, whose note would print the op with all its layouts.
void emit(const Finding &finding, const OpIndex &index) {
  Location location = index.locate(finding);
  InFlightDiagnostic diagnostic = finding.severity == "remark"    ? emitRemark(location)
                                  : finding.severity == "warning" ? emitWarning(location)
                                                                  : emitError(location);
  diagnostic << finding.text;
  for (const Message &note : finding.notes)
    diagnostic.attachNote(index.locate(note)) << note.text;
}

/// The parser verifies, so in the compiler a repair must also satisfy the TTNN dialect's own verifiers.
LogicalResult replaceContents(ModuleOp module, llvm::StringRef text) {
  OwningOpRef<ModuleOp> repaired = parseSourceString<ModuleOp>(text, ParserConfig(module.getContext()), "<repaired>");
  if (!repaired)
    return emitError(module.getLoc(), "the compiler does not accept the repaired module");
  module.getBodyRegion().takeBody(repaired->getBodyRegion());
  return success();
}

std::string spelled(bool value) { return value ? "true" : "false"; }
std::string spelled(const std::string &value) { return value; }

class GraphCapturePass : public PassWrapper<GraphCapturePass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(GraphCapturePass)

  GraphCapturePass() = default;
  GraphCapturePass(const GraphCapturePass &other) : PassWrapper(other) {}

  StringRef getArgument() const final { return "ttnn-validate-graph-capture"; }
  StringRef getDescription() const final {
    return "Run the graph on TT-NN's mock device, and report each failure at its op";
  }

  void runOnOperation() final {
    ModuleOp module = getOperation();
    llvm::Expected<Reply> reply = askValidator(validator.getValue(), givenOptions(), printForValidator(module));
    if (!reply) {
      emitError(module.getLoc(), "nothing was validated: ") << llvm::toString(reply.takeError());
      return signalPassFailure();
    }
    OpIndex index(module);
    for (const Finding &finding : reply->findings)
      emit(finding, index);
    if (reply->failed || (reply->repaired && failed(replaceContents(module, *reply->repaired))))
      return signalPassFailure();
    if (!reply->repaired)
      markAllAnalysesPreserved();
  }

private:
  /// A printed pipeline spells out every option, so an empty one counts as not given.
  std::vector<std::string> givenOptions() const {
    std::vector<std::string> given;
#define PASS_OPTION(type, member, name, description)                                                                   \
  if (member.getValue() != type())                                                                                     \
    given.push_back(name "=" + spelled(member.getValue()));
#include "ttnn-validate/Options.def"
    return given;
  }

  Option<std::string> validator{*this, "validator", llvm::cl::desc("the ttnn-validate command, or a path to it"),
                                llvm::cl::init("ttnn-validate")};
#define PASS_OPTION(type, member, name, description) Option<type> member{*this, name, llvm::cl::desc(description)};
#include "ttnn-validate/Options.def"
};

} // namespace

std::unique_ptr<Pass> createGraphCapturePass() { return std::make_unique<GraphCapturePass>(); }

void registerGraphCapturePass() { registerPass(createGraphCapturePass); }

} // namespace ttnn_validate
