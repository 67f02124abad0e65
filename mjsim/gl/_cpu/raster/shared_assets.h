// Prepared textures and meshes, of which the processes of one run hold one copy.
#ifndef MJSIM_RASTER_SHARED_ASSETS_H_
#define MJSIM_RASTER_SHARED_ASSETS_H_

#include <cstdint>
#include <functional>
#include <memory>

namespace raster {

// Processes share if they give the same number, which must differ between builds. 0 shares nothing.
void join_run(uint64_t run);

// Returns the Texture or Mesh of this content that another process offers, or else builds it and
// offers it. Where nothing can be shared, the result is this process's own.
template <class T>
std::shared_ptr<const T> find_or_offer(uint64_t content, const std::function<void(T&)>& build);

}  // namespace raster

#endif  // MJSIM_RASTER_SHARED_ASSETS_H_
