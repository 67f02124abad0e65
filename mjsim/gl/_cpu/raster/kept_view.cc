#include "kept_view.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "signatures.h"

namespace raster {
namespace {

constexpr float kRounding = 0.1f;    // in pixels: more than snapping moves a corner by
constexpr float kTexelRounding = 2;  // in texels
constexpr int kMostCuts = 10;        // in a row, of one box

// Halves a box across its longest axis for as long as that may cover the window more closely.
void cover_box(const Affine& to_view, const Projection& projection, const Bounds& window,
               Vec3 center, Vec3 half, float side, int cuts, Buffer<Bounds>& out) {
  Bounds bounds = projection.bound(to_view.point(center), to_view.spread(half) * 1.001f);
  if (!bounds.overlaps(window)) return;
  bounds.clip(window);
  const Vec3 sizes = half * Vec3{length(to_view.x), length(to_view.y), length(to_view.z)};
  const float longest = max(sizes.x, max(sizes.y, sizes.z));
  const bool is_slender = 2 * longest > sizes.x + sizes.y + sizes.z + longest / 4;
  if (!cuts || !is_slender || min(bounds.x1 - bounds.x0, bounds.y1 - bounds.y0) < side)
    return void(out.push(bounds));
  const Vec3 step = sizes.x == longest   ? Vec3{half.x / 2, 0, 0}
                    : sizes.y == longest ? Vec3{0, half.y / 2, 0}
                                         : Vec3{0, 0, half.z / 2};
  for (const Vec3 middle : {center - step, center + step})
    cover_box(to_view, projection, window, middle, half - step, side, cuts - 1, out);
}

}  // namespace

void KeptView::allocate(Frame& frame) {
  Picture& picture = frame.picture;
  columns_ = (picture.width + 3) / 4;
  rows_ = (picture.height + 3) / 4;
  const size_t pixels = size_t(picture.width) * picture.height, blocks = size_t(columns_) * rows_;
  const auto room = [&](auto& buffer, size_t count) {
    return valid_ ? buffer.begin() : buffer.reset(count);
  };
  if (picture.depth) picture.depth = room(depth_, pixels);
  if (picture.segmentation) picture.segmentation = &room(segmentation_, pixels)->id;
  if (picture.rgb) {
    picture.rgb = room(rgb_, 3 * pixels);
    frame.notes = {columns_, int(blocks), room(texels_, frame.shadow_count * blocks),
                   room(shows_mirror_, blocks)};
    if (picture.wanted && !valid_) {  // the other blocks' notes are read, and never written
      std::fill(texels_.begin(), texels_.end(), TexelBox{});
      std::fill(shows_mirror_.begin(), shows_mirror_.end(), 0);
    }
  }
  picture_ = picture;
}

// Rectangles that together cover a shape, and are about `side` long or less.
void KeptView::cover_shape(const Geometry& geometry, const Affine& to_view,
                           const Projection& projection, const Bounds& window, const Bounds& bounds,
                           float side, Buffer<Bounds>& out) const {
  const Shape shape = geometry.shape;
  const float width = bounds.x1 - bounds.x0, height = bounds.y1 - bounds.y0;
  const int first = out.size();
  if (shape == Shape::kLine || shape == Shape::kSphere || !(min(width, height) > side)) {
    out.push(bounds);
  } else if (shape == Shape::kMesh) {
    target_->cover_mesh(*geometry.mesh, projection.to_pixels(to_view), projection.orthographic,
                        side, out);
  } else {
    // The corners of facets stand out of a curved shape.
    constexpr float kCorners = 1.15f;
    const float extra = shape == Shape::kFace || shape == Shape::kBox ? 0 : kCorners - 1;
    const auto [center, half] = geometry.box();
    cover_box(to_view, projection, window, center, half + Vec3{extra, extra, extra}, side,
              kMostCuts, out);
  }
  for (int i = first; i < out.size(); i++) {
    const Bounds& b = out[i];
    out[i] = {max(b.x0, bounds.x0),
              max(b.y0, bounds.y0),
              min(b.x1, bounds.x1),
              min(b.y1, bounds.y1),
              bounds.z0,
              bounds.z1};
  }
}

// Replaces the trace's records with `current_`. Calls `mark` with rectangles around all that has
// come or gone, or changed its place in the order. `cover(index, out)` gives those of a current
// one.
template <class Cover, class Mark>
void KeptView::compare(Trace& trace, Cover cover, Mark mark) {
  std::vector<Record>& old = trace.records;
  if (!valid_) {
    trace.cover.clear();
    old.swap(current_);
    return;
  }
  size_t size = 16;
  while (size < 2 * old.size()) size *= 2;
  table_.assign(size, -1);
  for (size_t i = 0; i < old.size(); i++) {
    size_t slot = old[i].signature;
    while (table_[slot %= size] >= 0) slot++;
    table_[slot] = i;
  }

  // Of the matches in the order of ids, those are kept that also keep their order of blending.
  std::vector<std::pair<int, int>> matches, blended;  // of a current and an old index
  for (int i = 0, last = -1; i < int(current_.size()); i++) {
    current_[i].fresh = true;
    for (size_t slot = current_[i].signature; table_[slot %= size] >= 0; slot++) {
      const int found = table_[slot];
      if (found <= last || old[found].signature != current_[i].signature) continue;
      (current_[i].rank < 0 ? matches : blended).emplace_back(i, last = found);
      break;
    }
  }
  std::sort(blended.begin(), blended.end(), [&](const auto& a, const auto& b) {
    return current_[a.first].rank < current_[b.first].rank;
  });
  int last_rank = -1;
  for (const auto& match : blended) {
    if (old[match.second].rank < last_rank) continue;
    last_rank = old[match.second].rank;
    matches.push_back(match);
  }
  constexpr int kMatched = -2;
  for (const auto& [now, before] : matches) {
    current_[now].fresh = false;
    old[before].rank = kMatched;
  }

  bool fresh_gone = false;
  for (const Record& record : old) {
    if (record.rank != kMatched && !record.fresh) mark(record.bounds);
    fresh_gone |= record.rank != kMatched && record.fresh;
  }
  for (int i = 0; fresh_gone && i < trace.cover.size(); i++) mark(trace.cover[i]);
  trace.cover.clear();
  for (size_t i = 0; i < current_.size(); i++) {
    if (current_[i].fresh) cover(i, trace.cover);
  }
  for (const Bounds& box : trace.cover) mark(box);
  old.swap(current_);
}

void KeptView::compare_items(const Frame& frame, const DrawList& list, uint64_t context,
                             Trace& trace, BlockMask& mask) {
  const bool direct = &list == &frame.direct;
  const int count = direct || frame.mirror >= 0 ? list.items.size() : 0;
  current_.resize(count);
  for (int i = 0; i < count; i++) {
    // The items of one geom are blended together.
    const Item& item = list.items[i];
    const bool joined = item.transparent && i && list.items[i - 1].geom == item.geom;
    const int role = !direct ? 0 : i == frame.mirror ? 2 : i == frame.haze ? 4 : 0;
    current_[i] = {signature(frame, item, context + role + joined), item.bounds, -1, false};
  }
  for (int rank = 0; count && rank < list.transparent.size(); rank++)
    current_[list.transparent[rank]].rank = rank;

  constexpr float kSide = 12;  // in pixels
  const Bounds window = {-1, -1, 4.0f * columns_ + 1, 4.0f * rows_ + 1, 0, 0};
  compare(
      trace,
      [&](int i, Buffer<Bounds>& out) {
        const Item& item = list.items[i];
        cover_shape(item.geometry, item.to_eye, frame.projection, window, item.bounds,
                    frame.wireframe ? kInfinity : kSide, out);
      },
      [&](const Bounds& b) {
        mask.add((b.x0 - kRounding) / 4, (b.y0 - kRounding) / 4, (b.x1 + kRounding) / 4,
                 (b.y1 + kRounding) / 4);
      });
}

void KeptView::compare_casters(const Frame& frame, int light) {
  const ShadowView& view = frame.shadows[light];
  const int solids = view.solids.size();
  const auto caster = [&](int i) -> const Caster& {
    return i < solids ? view.solids[i] : view.meshes[i - solids];
  };
  current_.resize(solids + view.meshes.size());
  for (size_t i = 0; i < current_.size(); i++)
    current_[i] = {signature(caster(i)), caster(i).bounds, -1, false};

  Bounds around = kNowhere;
  boxes_.clear();
  const Affine to_eye = view.from_eye.inverse();
  compare(
      casters_[light],
      [&](int i, Buffer<Bounds>& out) {
        // As finely as the shadow of something in its place would be seen.
        constexpr float kSide = 16;  // in pixels
        const Caster& c = caster(i);
        const Vec3 center = c.to_light.origin;
        const float pixel = frame.projection.sx *
                            (frame.projection.orthographic ? 1 : length(to_eye.point(center)));
        const float texel = view.projection.sx * (view.projection.orthographic ? 1 : abs(center.z));
        cover_shape(c.geometry, c.to_light, view.projection, {0, 0, view.size, view.size, 0, 0},
                    c.bounds, kSide * pixel / texel, out);
      },
      [&](const Bounds& b) {
        if (b.x0 > b.x1 + kTexelRounding || b.y0 > b.y1 + kTexelRounding) return;
        const Bounds box = {max(b.x0 - kTexelRounding, 0.0f),
                            max(b.y0 - kTexelRounding, 0.0f),
                            min(b.x1 + kTexelRounding, view.size),
                            min(b.y1 + kTexelRounding, view.size),
                            b.z0,
                            b.z1};
        if (box.x0 <= box.x1 && box.y0 <= box.y1) around.add(boxes_.push(box));
      });
  if (!boxes_.size()) return;

  // The boxes are drawn into a coarse map of their own, which each block's texels are tested
  // against.
  const int side = std::clamp(max(columns_, rows_), 32, 128);
  const float per_x = side / (around.x1 - around.x0 + 1),
              per_y = side / (around.y1 - around.y0 + 1);
  const auto across = [&](float x) { return (x - around.x0) * per_x; };
  const auto up = [&](float y) { return (y - around.y0) * per_y; };
  const float nearest = around.z0 - 1e-4f * abs(around.z0);
  spare_.reset(side, side);
  for (const Bounds& b : boxes_) spare_.add(across(b.x0), up(b.y0), across(b.x1), up(b.y1));
  const TexelBox* box = &texels_[size_t(light) * columns_ * rows_];
  for (int row = 0; row < rows_; row++) {
    for (int column = 0; column < columns_; column++, box++) {
      const float* s = box->sides;
      const bool near = (s[0] <= around.x1) & (s[1] <= around.y1) & (s[2] <= -around.x0) &
                        (s[3] <= -around.y0) & (box->farthest >= nearest);
      if (near && !changed_.has(column, row) &&
          spare_.meets(across(s[0]), up(s[1]), across(-s[2]), up(-s[3])))
        changed_.add(column, row);
    }
  }
}

void KeptView::begin(const Target& target, Frame& frame) {
  target_ = &target;
  struct Invalidate {
    bool& valid;
    ~Invalidate() { valid = false; }
  } until_finished = {valid_};
  allocate(frame);
  covered_.reset(columns_, rows_, !valid_);
  compare_items(frame, frame.direct, 0, direct_, covered_);
  changed_ = covered_;
  if (!frame.picture.rgb) return;

  if (const unsigned char* background = frame.picture.background) {
    const uint64_t digest = Digest().add(background, rgb_.size()).value();
    if (std::exchange(background_, digest) != digest) changed_.reset(columns_, rows_, true);
  }
  const uint64_t mirror = frame.mirror < 0 ? 0 : direct_.records[frame.mirror].signature;
  spare_.reset(columns_, rows_);
  compare_items(frame, frame.mirrored, mirror, mirrored_, spare_);
  spare_.each([&](int column, int row) {
    if (shows_mirror_[row * columns_ + column]) changed_.add(column, row);
  });
  for (int light = 0; light < frame.shadow_count; light++) compare_casters(frame, light);
  if (frame.picture.wanted) changed_.keep_only(*frame.picture.wanted);
}

OpenBlocks KeptView::open_blocks(const Tile& tile) const {
  OpenBlocks open = OpenBlocks::all(tile);
  open.colors = changed_.within(tile);
  if (picture_.normals) return open;  // which are not kept
  open.geometry = covered_.within(tile).halved();
  return open;
}

void KeptView::copy_out(const Tile& tile, const Picture& out) const {
  const auto copy = [&](const auto* from, auto* to, int channels) {
    for (int y = tile.y; to && y < tile.y + tile.height; y++) {
      const ptrdiff_t first = channels * picture_.index(tile.x, y);
      std::memcpy(to + first, from + first, sizeof *to * channels * tile.width);
    }
  };
  if (!out.wanted) copy(picture_.rgb, out.rgb, 3);
  copy(picture_.depth, out.depth, 1);
  copy(picture_.segmentation, out.segmentation, 2);
}

}  // namespace raster
