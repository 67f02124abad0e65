// Draws one scene with each set of kernels that this processor runs, and fails if a picture strays
// from the baseline's. It needs neither MuJoCo nor Python, so it cross-compiles.
#include <cmath>
#include <cstdio>
#include <vector>

#include "mjsim/gl/_cpu/raster/renderer.h"

namespace {

using namespace raster;

constexpr int kWidth = 203, kHeight = 150, kPixels = kWidth * kHeight;

// A patterned texture, and rolling ground for a mesh of many triangles.
class Patterns final : public AssetSource {
 public:
  Patterns() {
    for (int i = 0; i < kSide * kSide; i++) {
      const int x = i % kSide, y = i / kSide;
      heights_.push_back(0.5f + 0.5f * std::sin(0.3f * x) * std::cos(0.2f * y));
      for (const int value : {4 * x, 4 * y, (x ^ y) & 8 ? 250 : 60}) bytes_.push_back(value);
    }
  }
  ImageView texture(int id) override { return {bytes_.data(), kSide, kSide, 3, id == 1, false}; }
  MeshView mesh(int, bool) override { return {}; }
  HeightFieldView height_field(int) override {
    return {kSide, kSide, heights_.data(), 0.5f, 0.5f, 0.4f, 0.05f};
  }

 private:
  static constexpr int kSide = 64;
  std::vector<uint8_t> bytes_;
  std::vector<float> heights_;
};

Geom& add(Scene& scene, GeomKind kind, Vec3 position, Vec3 size) {
  Geom& geom = scene.geoms.push({});
  geom.kind = kind;
  geom.identity = {scene.geoms.size(), 0};
  geom.pose = kIdentity.moved(position);
  geom.size = size;
  geom.color = {0.9f, 0.7f, 0.5f};
  geom.alpha = geom.repeat[0] = geom.repeat[1] = 1;
  geom.specular = geom.shininess = 0.5f;
  geom.casts_shadow = true;
  return geom;
}

void furnish(Scene& scene) {
  scene.camera = {{0, -3, 1.5f}, {0, 1, -0.35f}, {0, 0, 1}, 0, 0, -0.04f, 0.04f, 0.1f, 50, false};
  const Vec3 grey = {0.5f, 0.5f, 0.5f};
  scene.lights[0] = {{2, -1, 3}, {-2, 1, -3}, {}, grey, grey, {1, 0, 0}, 45, 10, true, true};
  scene.lights[1] = {{-2, -2, 3}, {2, 2, -3}, {}, grey, grey, {1, 0, 0}, 45, 10, false, true};
  scene.light_count = 2;
  scene.detail = {28, 16, 4};
  Effects& effects = scene.effects;
  effects.multisample = effects.cull_faces = effects.reflection = true;
  effects.shadow_size = 4096;
  effects.shadow_reach = 3;
  effects.shadow_scale = 0.6f;
  effects.sky.id = 1;

  Geom& floor = add(scene, GeomKind::kPlane, {}, {2, 2, 1});
  floor.texture.id = 0;
  floor.reflectance = 0.3f;
  add(scene, GeomKind::kHeightField, {0, 0, 0.2f}, {1, 1, 1});
  add(scene, GeomKind::kCapsule, {1, 0, 0.5f}, {0.15f, 0.15f, 0.3f}).texture.id = 1;
  add(scene, GeomKind::kEllipsoid, {-1, 0, 0.4f}, {0.3f, 0.2f, 0.3f}).texture.id = 0;
  add(scene, GeomKind::kBox, {0.4f, -1, 0.3f}, {0.2f, 0.1f, 0.2f}).alpha = 0.5f;
}

struct Drawn {
  std::vector<unsigned char> rgb = std::vector<unsigned char>(3 * kPixels);
  std::vector<float> depth = std::vector<float>(kPixels);
  std::vector<int> ids = std::vector<int>(2 * kPixels);
  std::vector<float> normals = std::vector<float>(3 * kPixels);

  Drawn(const Target& target, const Scene& scene, const unsigned char* background) {
    Renderer(target, 1).draw(
        scene, {kWidth, kHeight, rgb.data(), depth.data(), ids.data(), normals.data(), background});
  }
};

// Returns 0 if all agree.
int compare(const Scene& scene, const unsigned char* background) {
  const Drawn expected(kBaseline, scene, background);
  int shown = 0, status = !find_target(1);
  for (int i = 0; i < kPixels; i++) shown |= 1 << (expected.ids[2 * i] + 1);
  status |= __builtin_popcount(shown) != scene.geoms.size() + 1;

  for (int index = 1; const Target* target = find_target(index); index++) {
    const Drawn drawn(*target, scene, background);
    double error = 0;
    int strays = 0;
    for (int i = 0; i < 3 * kPixels; i++) error += std::pow(drawn.rgb[i] - expected.rgb[i], 2);
    for (int i = 0; i < kPixels; i++) {
      strays += drawn.ids[2 * i] != expected.ids[2 * i] ||
                !(std::abs(drawn.depth[i] / expected.depth[i] - 1) < 1e-3f) ||
                !(dot(vec3(&drawn.normals[3 * i]), vec3(&expected.normals[3 * i])) > 0.99f ||
                  drawn.ids[2 * i] < 0);
    }
    const double psnr = 10 * std::log10(255.0 * 255 * 3 * kPixels / error);
    std::printf("%s: %.1f dB, %d pixels with another depth, id or normal\n", target->name, psnr,
                strays);
    status |= !(psnr > 50) || strays > 3;
  }
  return status;
}

}  // namespace

int main() {
  Patterns patterns;
  Scene scene{};
  scene.assets = &patterns;
  furnish(scene);
  std::vector<unsigned char> background(3 * kPixels);
  for (int i = 0; i < 3 * kPixels; i++) background[i] = i * 37 % 251;
  return compare(scene, nullptr) | compare(scene, background.data());
}
