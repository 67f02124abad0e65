// Counts forks. A thread, or a lock that it held, is gone once the count differs from its own.
#ifndef MJSIM_CORE_FORKS_H_
#define MJSIM_CORE_FORKS_H_

#include <pthread.h>

namespace mjsim {

// The forks between the process that loaded this extension and the present one.
inline int fork_count = 0;
inline const int kCountsForks = pthread_atfork(nullptr, nullptr, [] { fork_count++; });

}  // namespace mjsim

#endif  // MJSIM_CORE_FORKS_H_
