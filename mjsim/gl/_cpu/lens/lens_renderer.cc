#include "lens_renderer.h"

#include <cstring>
#include <stdexcept>
#include <utility>

#include "../raster/text.h"
#include "geometry.h"

namespace mjsim {
namespace {

using raster::Camera, raster::Picture, raster::Vec3;

constexpr int kMostPixels = 4096 * 4096;

// Returns false for a camera without a field of view, or with one that no face could resolve.
bool frame_image(const Camera& camera, const Picture& picture, Optics& optics) {
  const double near = camera.near, height = double(camera.top) - camera.bottom;
  const double width =
      camera.half_width ? 2.0 * camera.half_width : height * picture.width / picture.height;
  optics.width = picture.width;
  optics.height = picture.height;
  optics.step = {width / near / picture.width, height / near / picture.height};
  optics.first = {(camera.center - width / 2) / near + optics.step.x / 2,
                  -camera.top / near + optics.step.y / 2};
  return near > 0 && optics.step.x > 0 && optics.step.y > 0 &&
         optics.step.x + optics.step.y + std::abs(optics.first.x) + std::abs(optics.first.y) <
             raster::kHuge;
}

// From the frame of the lens to the world's.
raster::Affine pose_of(const Camera& camera) {
  const Vec3 forward = unit(camera.forward), right = unit(cross(forward, camera.up));
  return {right, cross(forward, right), forward, camera.position};
}

Camera camera_of(const Face& face, const Camera& whole) {
  const raster::Affine pose = pose_of(whole);
  const auto in_world = [&](const Direction& v) {
    return pose.vector(Vec3{float(v.x), float(v.y), float(v.z)});
  };
  Camera camera = whole;
  camera.forward = in_world(face.axes.forward);
  camera.up = -in_world(face.axes.down);
  camera.center = whole.near * (face.low.x + face.high.x) / 2;
  camera.half_width = whole.near * (face.high.x - face.low.x) / 2;
  camera.bottom = -whole.near * face.high.y;
  camera.top = -whole.near * face.low.y;
  return camera;
}

void show_nothing(const Picture& picture, float far) {
  const size_t pixels = size_t(picture.width) * picture.height;
  if (picture.rgb) std::fill_n(picture.rgb, 3 * pixels, 0);
  if (picture.depth) std::fill_n(picture.depth, pixels, far);
  if (picture.segmentation) std::fill_n(picture.segmentation, 2 * pixels, -1);
  if (picture.normals) std::fill_n(picture.normals, 3 * pixels, 0);
}

// In bytes of colour, where a row of a face's rectangle starts.
size_t row_start(const Face& face, int row, const Picture& picture) {
  return 3 * (size_t(face.rect.y + row) * picture.width + face.rect.x);
}

void filter_row(FilterRow filter, const Face& face, const unsigned char* drawn, int row,
                unsigned char* out) {
  filter(drawn, 3 * face.width, &face.taps[size_t(row) * face.rect.width], face.rect.width, out);
}

// Updates the face's rectangle, whose rows are packed in `kept`, where it reads changed blocks.
void filter_changes(FilterRow filter, const Face& face, const unsigned char* drawn,
                    const raster::BlockMask& changed, unsigned char* kept) {
  const int width = face.rect.width, columns = face.cells_across();
  const auto has_changed = [&](const BlockRange& r) {
    return changed.meets(r.left, r.bottom, r.right, r.top);
  };
  const BlockRange* cells = face.cells.data();
  for (int y = 0; y < face.rect.height; y += Face::kCellHeight, cells += columns) {
    for (int end = 0; end < columns; end++) {
      const int x = end * Face::kCellWidth;
      while (end < columns && has_changed(cells[end])) end++;
      const int count = std::min(end * Face::kCellWidth, width) - x;
      for (int row = y; count > 0 && row < std::min(y + Face::kCellHeight, face.rect.height);
           row++) {
        const size_t first = size_t(row) * width + x;
        filter(drawn, 3 * face.width, &face.taps[first], count, kept + 3 * first);
      }
    }
  }
}

}  // namespace

bool LensRenderer::draw(const Tools& tools, raster::Scene& scene, bool fisheye,
                        const float* distortion, const Picture& picture) {
  if (picture.width * picture.height > kMostPixels) {
    throw std::runtime_error(
        "An image through a lens has at most 16,777,216 pixels (4096x4096). Draw a smaller one.");
  }
  Optics optics = {double(fisheye), {}, {}, {}, 0, 0};
  std::copy_n(distortion, 8, optics.distortion);
  if (!frame_image(scene.camera, picture, optics)) {
    throw std::runtime_error(
        "The camera has no field of view. Check its fovy or its focal length, and vis.map.znear.");
  }

  // Text stays upright and unbent.
  labels_.clear();
  for (raster::Geom& geom : scene.geoms) {
    if (const size_t length = std::exchange(geom.label_length, 0))
      labels_.push_back({geom.pose.origin, {geom.label, length}});
  }
  // Depth would differ from face to face.
  scene.effects.radial_fog = fisheye;

  bool complete = true;
  if (picture.rgb) {
    Picture colors = {picture.width, picture.height, picture.rgb};
    colors.background = picture.background;
    const auto warp = tools.warps.get(optics, false);
    complete &= draw_faces(tools, scene, *warp, colors);
    draw_labels(scene, *warp, colors);
  }
  if (picture.depth || picture.segmentation || picture.normals) {
    Picture geometry = picture;
    geometry.rgb = nullptr;
    complete &= draw_faces(tools, scene, *tools.warps.get(optics, true), geometry);
  }
  return complete;
}

bool LensRenderer::draw_faces(const Tools& tools, raster::Scene& scene, const Warp& warp,
                              const Picture& picture) {
  const Camera camera = scene.camera;
  if (warp.has_gaps) show_nothing(picture, camera.far);
  if (views_.size() < warp.faces.size()) views_.resize(warp.faces.size());
  bool complete = true;
  for (size_t i = 0; i < warp.faces.size(); i++) {
    const Face& face = warp.faces[i];
    scene.camera = camera_of(face, camera);
    complete &= warp.sampled ? draw_geometry(tools, scene, face, views_[i], picture)
                             : draw_colors(tools, scene, warp, face, views_[i], picture);
  }
  scene.camera = camera;
  return complete;
}

bool LensRenderer::draw_colors(const Tools& tools, const raster::Scene& scene, const Warp& warp,
                               const Face& face, raster::ViewCache& cache, const Picture& picture) {
  const size_t bytes = size_t{3} * face.width * face.height;
  Picture drawn = {face.width, face.height, rgb_.reset(bytes + kFilterSlack)};
  drawn.wanted = &face.wanted;
  if (picture.background) {
    std::fill_n(backdrop_.reset(bytes), bytes, 0);
    drawn.background = backdrop_.begin();
  }
  const bool complete = tools.renderer.draw(scene, drawn, &cache);
  const auto out = [&](int row) { return picture.rgb + row_start(face, row, picture); };
  const int rows = face.rect.height;
  const size_t pitch = 3 * face.rect.width;
  if (raster::KeptView* view = tools.renderer.kept_view()) {
    raster::KeptView::Derived& kept = view->derived;
    if (kept.key == warp.serial) {
      filter_changes(tools.filter, face, view->colors(), view->changed(), kept.rgb.begin());
    } else {
      kept.key = 0;
      kept.rgb.reset(rows * pitch);
      for (int row = 0; row < rows; row++)
        filter_row(tools.filter, face, view->colors(), row, &kept.rgb[row * pitch]);
      kept.key = warp.serial;
    }
    for (int row = 0; row < rows; row++) std::memcpy(out(row), &kept.rgb[row * pitch], pitch);
  } else {
    for (int row = 0; row < rows; row++) filter_row(tools.filter, face, drawn.rgb, row, out(row));
  }
  if (picture.background) add_background(tools, scene, face, picture);
  return complete;
}

bool LensRenderer::draw_geometry(const Tools& tools, const raster::Scene& scene, const Face& face,
                                 raster::ViewCache& cache, const Picture& picture) {
  const size_t pixels = size_t(face.width) * face.height;
  Picture drawn = {face.width, face.height};
  drawn.depth = depth_.reset(pixels + 2 * face.width) + face.width;
  if (picture.segmentation) drawn.segmentation = segmentation_.reset(2 * pixels);
  if (picture.normals) drawn.normals = normals_.reset(3 * pixels);
  const bool complete = tools.renderer.draw(scene, drawn, &cache);
  sample_geometry(face, drawn, scene.camera.far, scene.effects.radial_fog, picture);
  return complete;
}

// A background is fixed to the frame, so the lens must not bend it. The face has been drawn over
// black, and drawing it over white tells how much of the background shows in each pixel.
void LensRenderer::add_background(const Tools& tools, const raster::Scene& scene, const Face& face,
                                  const Picture& picture) {
  std::fill(backdrop_.begin(), backdrop_.end(), 255);
  Picture drawn = {face.width, face.height, rgb_.begin()};
  drawn.wanted = &face.wanted;
  drawn.background = backdrop_.begin();
  tools.renderer.draw(scene, drawn);
  unsigned char* over_white = row_.reset(3 * face.rect.width);
  for (int row = 0; row < face.rect.height; row++) {
    filter_row(tools.filter, face, drawn.rgb, row, over_white);
    unsigned char* out = picture.rgb + row_start(face, row, picture);
    const unsigned char* background = picture.background + row_start(face, row, picture);
    for (int i = 0; i < 3 * face.rect.width; i++)
      out[i] = (out[i] * (255u - background[i]) + over_white[i] * background[i] + 127) / 255;
  }
}

void LensRenderer::draw_labels(const raster::Scene& scene, const Warp& warp,
                               const Picture& picture) const {
  const Camera& camera = scene.camera;
  const raster::Affine pose = pose_of(camera);
  const Optics& optics = warp.optics;
  for (const Label& label : labels_) {
    const Vec3 p = pose.pull(label.position - pose.origin);
    const float range = warp.lens.is_fisheye() ? length(p) : p.z;
    ImagePoint point;
    if (!(range >= camera.near && range <= camera.far && warp.lens.project({p.x, p.y, p.z}, point)))
      continue;
    // From the bottom left corner. A label on the optical axis must stay put despite rounding.
    constexpr double kRounding = 1e-4;
    const double x = (point.x - optics.first.x) / optics.step.x + 0.5 + kRounding;
    const double y = picture.height - 0.5 - (point.y - optics.first.y) / optics.step.y + kRounding;
    if (x >= 0 && x < picture.width && y >= 0 && y < picture.height) {
      raster::draw_text(picture, {scene.fonts->normal, &scene.fonts->outline}, x, y, label.text,
                        {1, 1, 1});
    }
  }
}

}  // namespace mjsim
