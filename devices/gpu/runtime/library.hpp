#pragma once

#include <dlfcn.h>

#include <initializer_list>

namespace diasolve::gpu {

/// A driver's shared library, which a machine need not have. It stays loaded, since drivers leave
/// threads and exit handlers behind.
class Library {
 public:
  /// Opens the first of these that there is.
  Library(std::initializer_list<const char*> names) {
    for (const char* name : names) {
      if (!handle_) handle_ = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    }
  }

  /// Whether the library, and all that was asked of it, were found.
  bool is_whole() const { return handle_ && !lacks_some_; }

  template <class Function>
  Function* find(const char* name) {
    void* found = handle_ ? dlsym(handle_, name) : nullptr;
    lacks_some_ = lacks_some_ || !found;
    return reinterpret_cast<Function*>(found);
  }

 private:
  void* handle_ = nullptr;
  bool lacks_some_ = false;
};

}  // namespace diasolve::gpu
