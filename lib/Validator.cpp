#include "Validator.h"

#include "Process.h"

#include "llvm/Support/JSON.h"

namespace json = llvm::json;

namespace ttnn_validate {

static bool fromJSON(const json::Value &value, Message &message, json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("message", message.text) && object.map("op", message.op) &&
         object.mapOptional("name", message.opName);
}

static bool fromJSON(const json::Value &value, Finding &finding, json::Path path) {
  json::ObjectMapper object(value, path);
  return fromJSON(value, static_cast<Message &>(finding), path) && object.map("severity", finding.severity) &&
         object.map("notes", finding.notes);
}

static bool fromJSON(const json::Value &value, Reply &reply, json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("failed", reply.failed) && object.map("diagnostics", reply.findings) &&
         object.map("module", reply.repaired);
}

llvm::Expected<Reply> askValidator(llvm::StringRef program, llvm::ArrayRef<std::string> options,
                                   llvm::StringRef module) {
  std::vector<std::string> command{program.str(), "opt", "--plugin-protocol=1"};
  command.insert(command.end(), options.begin(), options.end());
  llvm::Expected<std::string> output = runWithPipes(command, module);
  if (!output)
    return output.takeError();
  llvm::Expected<Reply> reply = json::parse<Reply>(*output, "the reply");
  if (!reply)
    return llvm::createStringError(llvm::inconvertibleErrorCode(),
                                   "'" + program +
                                       "' did not answer as the validator does: " + llvm::toString(reply.takeError()));
  return reply;
}

} // namespace ttnn_validate
