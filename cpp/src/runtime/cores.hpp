// The cores that this process may use, and the caps on its threads.
#pragma once

#include <thread>

namespace effclust {

// The least of the calling thread's affinity and the control groups' quota.
int usable_cores();

// Makes `usable_cores` give this number, so that a small machine can test many threads. 0 ends it.
void pretend_cores(int cores);

// Caps `default_threads()` on the calling thread alone, as OpenMP's own setting does. 0 lifts it.
void limit_this_thread(int limit);

// Lets a new thread run on all the usable cores, though OpenMP has bound its parent to one.
void unbind(std::thread& thread);

}  // namespace effclust
