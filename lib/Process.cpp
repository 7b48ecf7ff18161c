#include "Process.h"

#include "llvm/ADT/Twine.h"
#include "llvm/Support/Errno.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <vector>

using llvm::sys::RetryAfterSignal;

namespace ttnn_validate {
namespace {

struct Descriptor {
  Descriptor() = default;
  Descriptor(const Descriptor &) = delete;
  Descriptor &operator=(const Descriptor &) = delete;
  ~Descriptor() { close(); }

  void close() {
    if (number >= 0)
      ::close(number);
    number = -1;
  }

  int number = -1;
};

struct Pipe {
  bool open() {
    int ends[2];
    // Other threads of the compiler may be starting processes too, which must not hold these open.
    if (pipe2(ends, O_CLOEXEC) != 0)
      return false;
    readEnd.number = ends[0];
    writeEnd.number = ends[1];
    return true;
  }

  Descriptor readEnd, writeEnd;
};

/// While it lives, writing to a child that has gone is an error in this thread, and does not kill the compiler.
class BrokenPipeGuard {
public:
  BrokenPipeGuard() {
    sigemptyset(&brokenPipe);
    sigaddset(&brokenPipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &brokenPipe, &previous);
  }

  ~BrokenPipeGuard() {
    timespec noWait{};
    RetryAfterSignal(-1, sigtimedwait, &brokenPipe, nullptr, &noWait);
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  }

private:
  sigset_t brokenPipe, previous;
};

llvm::Error fail(const llvm::Twine &message) {
  return llvm::createStringError(llvm::inconvertibleErrorCode(), message);
}

llvm::Expected<pid_t> spawn(llvm::ArrayRef<std::string> command, int input, int output) {
  std::vector<char *> words;
  for (const std::string &word : command)
    words.push_back(const_cast<char *>(word.c_str()));
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  pid_t child;
  int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error)
    return fail("cannot run '" + command[0] + "': " + llvm::sys::StrError(error));
  return child;
}

/// Writes and reads by turns, so that neither side waits for ever on a full pipe. Closes both.
std::string exchange(Descriptor &toChild, Descriptor &fromChild, llvm::StringRef input) {
  BrokenPipeGuard guard;
  fcntl(toChild.number, F_SETFL, O_NONBLOCK);
  std::string output;
  std::vector<char> buffer(1 << 16);
  while (fromChild.number >= 0) {
    pollfd ready[] = {{toChild.number, POLLOUT, 0}, {fromChild.number, POLLIN, 0}};
    if (RetryAfterSignal(-1, poll, &ready[0], 2, -1) < 0)
      break;
    if (ready[0].revents) {
      ssize_t count = RetryAfterSignal(-1, write, toChild.number, input.data(), input.size());
      if (count > 0)
        input = input.drop_front(count);
      if (input.empty() || (count < 0 && errno != EAGAIN))
        toChild.close();
    }
    if (ready[1].revents) {
      ssize_t count = RetryAfterSignal(-1, read, fromChild.number, buffer.data(), buffer.size());
      if (count > 0)
        output.append(buffer.data(), count);
      else
        fromChild.close();
    }
  }
  toChild.close();
  fromChild.close();
  return output;
}

} // namespace

llvm::Expected<std::string> runWithPipes(llvm::ArrayRef<std::string> command, llvm::StringRef input) {
  Pipe request, reply;
  if (!request.open() || !reply.open())
    return fail("cannot make a pipe: " + llvm::sys::StrError());
  llvm::Expected<pid_t> child = spawn(command, request.readEnd.number, reply.writeEnd.number);
  if (!child)
    return child.takeError();
  request.readEnd.close();
  reply.writeEnd.close();
  std::string output = exchange(request.writeEnd, reply.readEnd, input);

  int status = 0;
  if (RetryAfterSignal(-1, waitpid, *child, &status, 0) < 0)
    return fail("cannot wait for '" + command[0] + "': " + llvm::sys::StrError());
  if (WIFSIGNALED(status))
    return fail("'" + command[0] + "' was killed by signal " + llvm::Twine(WTERMSIG(status)));
  if (WEXITSTATUS(status) != 0)
    return fail("'" + command[0] + "' exited with " + llvm::Twine(WEXITSTATUS(status)));
  return output;
}

} // namespace ttnn_validate
